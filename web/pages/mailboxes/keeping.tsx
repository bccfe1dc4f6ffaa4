// How long mail is kept: a retention period, legal holds, and the confirmation of a restore.
import type { MailboxSummary } from "../../../indexer/mailboxes.ts";
import { path, Refusal, send } from "../../client.ts";
import { Action, Field, Form } from "../../parts/actions.tsx";
import { Load } from "../../parts/data.tsx";

/** Sends a change after which mail may expire. If some would, the API says how much, and the user is asked. */
const sendUnlessMailExpires = (request: string, body: object = {}): Promise<unknown> =>
  send(request, body).catch(async (error) => {
    if (!(error instanceof Refusal && error.problem.code === "conflict")) throw error;
    if (confirm(error.message.replace(/[^.]*\.$/, " Go on?"))) await send(request, { ...body, confirm: true });
  });

export function Keeping({ name, holds, retentionDays }: MailboxSummary) {
  const request = path`PUT /v1/admin/mailboxes/${name}/keeping`;
  return (
    <>
      <h2>Retention</h2>
      <p>{retentionDays ? `Mail is deleted once it is ${retentionDays} days old.` : "Mail is kept forever."}</p>
      <Form<"retentionDays">
        submit="Set the period"
        keeps
        run={({ retentionDays: days }) =>
          sendUnlessMailExpires(request, { retentionDays: days ? Number(days) : null, confirm: false })
        }
      >
        <Field
          label="Days (empty for forever)"
          name="retentionDays"
          type="number"
          value={retentionDays?.toString()}
          optional
        />
      </Form>
      <h2>Legal holds</h2>
      <p>
        Under a hold, no mail of this mailbox and no answer from it can be deleted or expires, even if the mail is
        deleted at its source. Each case can have a hold of its own.
      </p>
      {holds.map((hold) => (
        <div class="row small centred" key={hold}>
          <span class="badge warn text">On hold: {hold}</span>
          <Action
            label="Lift the hold"
            name={`Lift the hold ${hold}`}
            sure={`Lift the hold “${hold}” on ${name}?`}
            run={() => sendUnlessMailExpires(request, { hold: null, release: hold })}
          />
        </div>
      ))}
      <Form<"hold"> submit="Place a hold" run={({ hold }) => send(request, { hold })}>
        <Field label="Reason" name="hold" wide />
      </Form>
    </>
  );
}

export const UnconfirmedRestore = () => (
  <Load<{ unknown: string | null }> from="/v1/admin/restore">
    {({ unknown }) =>
      unknown && (
        <section class="callout warn">
          <h2>A restore is not confirmed</h2>
          <p class="text">{unknown} Do them again, and then confirm the restore. Until then no mail expires.</p>
          <div class="row">
            <Action
              label="Confirm the restore"
              sure="Are all holds in place, and all erasures and revocations done again?"
              run={() => sendUnlessMailExpires("POST /v1/admin/restore/confirmation")}
            />
          </div>
        </section>
      )
    }
  </Load>
);
