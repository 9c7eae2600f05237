import { type ReactNode, useState } from "react";
import { ApiError, get } from "../server/client.ts";
import { hasCredentials, keepCredentials, type SignInMethod } from "../server/credentials.ts";
import { useAction } from "../server/live.ts";
import { ErrorNote } from "../ui/states.tsx";
import logo from "./logo.svg";

const SECRETS = {
  key: {
    label: "Function key",
    advice: "Use a host key of this Functions app. The Azure portal lists them under Functions, App keys.",
    headersOf: (key: string) => ({ "x-functions-key": key }),
  },
  token: {
    label: "Token",
    advice: "Use the token that the server was given in MILLRACE_TOKEN.",
    headersOf: (token: string) => ({ authorization: `Bearer ${token}` }),
  },
};

export function SignIn({ method }: { method: SignInMethod }): ReactNode {
  const back = encodeURIComponent(location.pathname + location.hash);
  return (
    <main className="sign-in card">
      <title>Sign in · Millrace</title>
      <img src={logo} alt="" />
      <h1>Sign in to Millrace</h1>
      {method === "entra" ? (
        <a className="button primary" href={`.auth/login/aad?post_login_redirect_uri=${back}`}>
          Sign in with Microsoft Entra
        </a>
      ) : (
        <SecretForm {...SECRETS[method]} />
      )}
    </main>
  );
}

function SecretForm({ label, advice, headersOf }: (typeof SECRETS)[keyof typeof SECRETS]): ReactNode {
  const [secret, setSecret] = useState("");
  const signIn = useAction(async () => {
    const noun = label.toLowerCase();
    const wrong = new Error(
      `The server does not accept that ${noun}. Check that you copied all of it, and no more.`,
    );
    // A header cannot carry anything else.
    if (!/^[!-~]+$/.test(secret.trim())) throw wrong;
    const headers = headersOf(secret.trim());
    await get("/factory", { headers }).catch((error: unknown) => {
      // Any other reply comes from behind the door, and the shell explains it.
      if (error instanceof ApiError && error.status === 401) throw wrong;
      if (!(error instanceof ApiError) || error.status === 0) throw error;
    });
    keepCredentials(headers);
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        signIn.mutate();
      }}
    >
      {hasCredentials() && <p>The {label.toLowerCase()} that this tab had is no longer accepted.</p>}
      <label className="field">
        {label}
        <input
          type="password"
          required
          autoFocus
          value={secret}
          onChange={({ target }) => setSecret(target.value)}
        />
      </label>
      <p className="muted">{advice} It is kept until you close this tab.</p>
      <ErrorNote error={signIn.error} />
      <button className="primary" disabled={signIn.isPending}>
        Sign in
      </button>
    </form>
  );
}
