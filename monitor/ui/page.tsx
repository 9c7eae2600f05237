import type { ReactNode } from "react";
import { Link } from "wouter";

interface PageProps {
  title: string;
  /** The pages above this one, outermost first. */
  trail?: { label: string; address: string }[];
  /** Stands beside the title. */
  badge?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, trail = [], badge, actions, children }: PageProps): ReactNode {
  return (
    <div className="page">
      <title>{`${title} · Millrace`}</title>
      <header className="page-head">
        {trail.length > 0 && (
          <nav className="trail" aria-label="Breadcrumb">
            {trail.map(({ label, address }) => (
              <Link key={address} href={address}>
                {label}
              </Link>
            ))}
          </nav>
        )}
        <h1>{title}</h1>
        {badge}
        <div className="row actions">{actions}</div>
      </header>
      {children}
    </div>
  );
}

export function Card(props: { title: string; actions?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className="card" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        <div className="row actions">{props.actions}</div>
      </header>
      {props.children}
    </section>
  );
}
