import { useEffect, useRef, useState } from "preact/hooks";
import { Action } from "../../parts/actions.tsx";
import { Copy } from "../../parts/copy.tsx";

interface SecretProps {
  label: string;
  /** What the secret is, and how long it lasts. */
  about: string;
  make(): Promise<string>;
}

/** A button that makes a secret, and gives way to it. The secret is selected, ready to be copied. */
export function Secret({ label, about, make }: SecretProps) {
  const [secret, setSecret] = useState<string>();
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    box.current?.focus();
    box.current?.select();
  }, [secret]);
  if (!secret) return <Action label={label} run={async () => setSecret(await make())} />;
  return (
    <div class="secret">
      <label>
        <small>{about}</small>
        <textarea ref={box} readOnly value={secret} />
      </label>
      <div class="row">
        <Copy text={secret} />
        <Action label="Hide" run={async () => setSecret(undefined)} />
      </div>
    </div>
  );
}
