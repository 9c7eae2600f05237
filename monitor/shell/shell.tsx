import "./shell.css";
import type { ReactNode } from "react";
import { Link, Route, Switch, useLocation } from "wouter";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import logo from "./logo.svg";

const SECTIONS = { "/": "Overview" };

export function Shell(): ReactNode {
  const [path] = useLocation();
  const section = `/${path.split("/")[1]}`;
  return (
    <>
      <header className="top-bar">
        <Link href="/" className="brand">
          <img src={logo} alt="" /> Millrace
        </Link>
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([address, label]) => (
            <Link key={address} href={address} aria-current={address === section ? "page" : undefined}>
              {label}
            </Link>
          ))}
        </nav>
      </header>
      <main>
        <Switch>
          <Route>
            <Page title="No such page">
              <Empty title="The monitor has no page at this address.">
                <Link href="/">Go to the overview</Link>
              </Empty>
            </Page>
          </Route>
        </Switch>
      </main>
    </>
  );
}
