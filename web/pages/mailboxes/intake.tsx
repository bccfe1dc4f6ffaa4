// The forms that bring mail in.
import { useState } from "preact/hooks";
import type { Intake } from "../../../api/routes/sources.ts";
import type { ImportView } from "../../../indexer/ingest/imports/view.ts";
import { send } from "../../client.ts";
import { Field, FileField, Form } from "../../parts/actions.tsx";
import { Load } from "../../parts/data.tsx";
import { whole } from "../../parts/format.tsx";
import { Openers } from "../../parts/openers.tsx";
import { upload } from "../../parts/uploads.tsx";

const MB = 1_000_000;
/** A service account's key has about 2,400 bytes. */
const MAX_KEY_BYTES = 20_000;

interface Props extends Intake {
  onAdded(added: ImportView): void;
}

type TargetField = "mailbox" | "owner" | "grantOwner";

const filled = (values: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value.trim()));

/** Where owners are granted by default, the box is ticked even if no owner is named. */
const targetOf = ({ mailbox, owner, grantOwner }: Record<TargetField, string>, { grantsOwners }: Intake) => ({
  ...filled({ mailbox, owner }),
  grantOwner: Boolean(grantOwner && (owner || !grantsOwners)),
});

const addSource = (source: object, more = {}): Promise<ImportView> =>
  send("POST /v1/admin/sources", { source, ...more });

const Target = ({ grantsOwners }: Intake) => (
  <>
    <Field label="Mailbox (optional)" name="mailbox" optional />
    <Field label="Owner's address (optional)" name="owner" type="email" optional />
    <label class="check">
      <input type="checkbox" name="grantOwner" defaultChecked={grantsOwners} />
      Let that owner read the mailbox, as a new user if need be
    </label>
  </>
);

function UploadFile(props: Props) {
  const { maxUploadMb, formats, onAdded } = props;
  const limit = `${whole(maxUploadMb)} MB`;
  return (
    <>
      <p>
        A {formats}, of up to {limit}. Its mail is added to the mailbox that you name, or else to one named after the
        file.
      </p>
      <Form<TargetField, { file: File }>
        submit="Upload"
        run={async ({ file, ...target }) => {
          if (file.size > maxUploadMb * MB) throw new Error(`${file.name} is larger than the limit of ${limit}.`);
          const { grantOwner, ...names } = targetOf(target, props);
          const query = new URLSearchParams({ ...names, grantOwner: `${grantOwner}`, file: file.name });
          onAdded(await upload(`/v1/admin/uploads?${query}`, file, "It has arrived. Its import is under Mailboxes."));
        }}
      >
        <FileField label="Mail file" name="file" />
        <Target {...props} />
      </Form>
    </>
  );
}

const TENANT_EFFECT =
  "Each person gets a user who can read their own mailbox, and loses it when they leave. " +
  "Connecting a tenant again replaces its credentials, its group and what it leaves out.";

type ExclusionField = "excludeFolder" | "excludeSender";

const Exclusions = () => (
  <>
    <Field label="Folders to leave out (optional)" name="excludeFolder" placeholder="Private, HR" optional wide />
    <Field label="Senders to leave out (optional)" name="excludeSender" placeholder="@news.example" optional wide />
  </>
);

function addTenant(
  app: object,
  { excludeFolder, excludeSender, ...values }: Record<ExclusionField, string>,
): Promise<ImportView> {
  const listed = (text: string): string[] => text.split(/[,;]/).filter((each) => each.trim());
  const exclusions = { excludeFolder: listed(excludeFolder), excludeSender: listed(excludeSender) };
  return addSource({ ...app, ...filled(values) }, exclusions);
}

const Microsoft = ({ onAdded }: Props) => (
  <>
    <p>
      In Microsoft Entra, register an app with the application permissions Mail.Read and User.Read.All, and for a group
      GroupMember.Read.All. {TENANT_EFFECT}
    </p>
    <Form<ExclusionField> submit="Connect" run={(values) => addTenant({ kind: "microsoft" }, values).then(onAdded)}>
      <Field label="Tenant id or domain" name="tenant" wide />
      <Field label="Client id" name="clientId" wide />
      <Field label="Client secret" name="clientSecret" type="password" wide />
      <Field label="Group's object id (optional)" name="group" optional wide />
      <Exclusions />
    </Form>
  </>
);

async function keyIn(file: File): Promise<object> {
  try {
    const { client_email, private_key } = JSON.parse(await file.slice(0, MAX_KEY_BYTES).text());
    if (client_email && private_key) return { client_email, private_key };
  } catch {
    // What is not JSON is no key either.
  }
  throw new Error(`${file.name} is not a service account's JSON key.`);
}

const Google = ({ onAdded }: Props) => (
  <>
    <p>
      In Google's Admin console, give a service account domain-wide delegation for gmail.readonly and
      admin.directory.user.readonly, and for a group admin.directory.group.member.readonly. {TENANT_EFFECT}
    </p>
    <Form<ExclusionField, { key: File }>
      submit="Connect"
      run={async ({ key, ...values }) => onAdded(await addTenant({ kind: "google", key: await keyIn(key) }, values))}
    >
      <FileField label="Service account's key" name="key" accept=".json" />
      <Field label="An admin's address" name="admin" type="email" />
      <Field label="Group's address (optional)" name="group" optional />
      <Exclusions />
    </Form>
  </>
);

const Imap = (props: Props) => (
  <>
    <p>The account is only read, and its new mail keeps arriving. Gmail needs an app password.</p>
    <Form<TargetField | "url" | "user" | "password">
      submit="Connect"
      run={async ({ url: server, user, password, ...target }) => {
        const [, scheme = "imaps://", host] = server.trim().match(/^(\w+:\/\/)?(.*)/) ?? [];
        const url = `${scheme}${encodeURIComponent(user.trim())}@${host}`;
        props.onAdded(await addSource({ kind: "imap", url, password, ...targetOf(target, props) }));
      }}
    >
      <Field label="Server" name="url" placeholder="imap.example.com" />
      <Field label="User name" name="user" />
      <Field label="Password" name="password" type="password" />
      <Target {...props} />
    </Form>
  </>
);

const WAYS = {
  "Upload a mail file": UploadFile,
  "Connect Microsoft 365": Microsoft,
  "Connect Google Workspace": Google,
  "Connect an IMAP account": Imap,
};

export function AddMail() {
  const [added, setAdded] = useState<ImportView>();
  const formOf = (Body: typeof Imap, intake: Intake) => (close: () => void) => (
    <Body
      {...intake}
      onAdded={(view) => {
        setAdded(view);
        close();
      }}
    />
  );
  return (
    <>
      <Load<Intake> from="/v1/admin/uploads" once>
        {(intake) => (
          <Openers forms={Object.fromEntries(Object.entries(WAYS).map(([way, Body]) => [way, formOf(Body, intake)]))} />
        )}
      </Load>
      {added && (
        <p role="status" class="callout good text">
          {added.origin} has been added, and is listed below. You can leave this page.
        </p>
      )}
    </>
  );
}
