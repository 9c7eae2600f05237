import "./shell.css";
import { type ReactNode, Suspense, useEffect, useRef } from "react";
import { useLocation } from "wouter";
import { useDemandedSignIn } from "../server/credentials.ts";
import { useFactory } from "../server/factory.ts";
import { Banner } from "./banner.tsx";
import { ErrorBoundary } from "./error-boundary.tsx";
import { SignIn } from "./sign-in.tsx";
import { TopBar } from "./top-bar.tsx";

/** What stands round every page. */
export function Frame({ children }: { children: ReactNode }): ReactNode {
  const method = useDemandedSignIn();
  return method ? <SignIn method={method} /> : <SignedIn>{children}</SignedIn>;
}

function SignedIn({ children }: { children: ReactNode }): ReactNode {
  const factory = useFactory({ polls: true });
  const [path] = useLocation();
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);
  useEffect(() => {
    // As after loading a page, the keyboard and screen readers go on from its top.
    const isFocusTaken = main.current?.contains(document.activeElement);
    if (shownPath.current !== path && !isFocusTaken) main.current?.focus({ preventScroll: true });
    shownPath.current = path;
  }, [path]);
  return (
    <>
      <button className="skip primary" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <TopBar factory={factory.data} />
      <Banner factory={factory} />
      <main ref={main} tabIndex={-1}>
        <ErrorBoundary key={path}>
          <Suspense>{children}</Suspense>
        </ErrorBoundary>
      </main>
    </>
  );
}
