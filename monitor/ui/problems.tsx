import type { ReactNode } from "react";
import type { Problem } from "#api";

export function Problems({ problems }: { problems: Problem[] }): ReactNode {
  return (
    <ul className="plain-list problems">
      {problems.map(({ severity, code, file, path, message, fix }, index) => (
        <li key={index}>
          <span className={`tag tone-${severity === "error" ? "bad" : "waiting"}`}>
            {severity === "error" ? "Error" : "Warning"}
          </span>
          <div className="message">
            <p>{message}</p>
            <p>
              <strong>Fix:</strong> {fix}
            </p>
            <code className="muted">{`${file}: ${path} (${code})`}</code>
          </div>
        </li>
      ))}
    </ul>
  );
}
