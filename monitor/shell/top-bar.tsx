import { Clock, LogOut, Moon, Search, Sun } from "lucide-react";
import { type ReactNode, useCallback, useLayoutEffect, useState, useSyncExternalStore } from "react";
import { Link, useLocation } from "wouter";
import type { FactoryRecord } from "#api";
import { hasCredentials, signOut } from "../server/credentials.ts";
import { usePreference } from "../ui/preferences.ts";
import { useTimeZone } from "../ui/time.tsx";
import { Jump } from "./jump.tsx";
import logo from "./logo.svg";
import { SECTIONS } from "./sections.ts";
import { useShortcuts } from "./shortcuts.ts";

const MODES = {
  local: { label: "Local", tone: "neutral", meaning: "Unbound stores are folders on this machine" },
  live: { label: "Live", tone: "waiting", meaning: "It uses the stores that the definitions name" },
  azure: { label: "Azure", tone: "busy", meaning: "It runs as a Functions app" },
};

export function TopBar({ factory }: { factory: FactoryRecord | undefined }): ReactNode {
  const section = `/${useLocation()[0].split("/")[1]}`;
  const [isJumping, setJumping] = useState(false);
  const openJump = useCallback(() => setJumping(true), []);
  useShortcuts(openJump);
  const mode = factory?.mode && MODES[factory.mode];
  return (
    <header className="top-bar">
      <Link href="/" className="brand">
        <img src={logo} alt="Millrace" />
        <bdi className="clipped">{factory?.name}</bdi>
        {mode && (
          <span className={`tag tone-${mode.tone}`} title={mode.meaning}>
            {mode.label}
          </span>
        )}
      </Link>
      <nav aria-label="Sections">
        {SECTIONS.map(({ address, label }) => (
          <Link key={address} href={address} aria-current={address === section ? "page" : undefined}>
            {label}
          </Link>
        ))}
      </nav>
      <div className="tools">
        <button
          className="jump-button"
          aria-label="Jump to"
          aria-keyshortcuts="/ Control+K"
          onClick={openJump}
        >
          <Search /> <span>Jump to</span> <kbd>/</kbd>
        </button>
        <ZoneButton />
        <ThemeButton />
        {(hasCredentials() || factory?.mode === "azure") && (
          <button
            className="quiet"
            aria-label="Sign out"
            title={`Sign out: ${factory?.caller ?? ""}`}
            onClick={signOut}
          >
            <LogOut />
          </button>
        )}
      </div>
      {isJumping && <Jump onClose={() => setJumping(false)} />}
    </header>
  );
}

function ZoneButton(): ReactNode {
  const [zone, setZone] = usePreference("zone");
  const isLocal = zone === "local";
  return (
    <button
      className="quiet"
      title={`Times are in ${useTimeZone()}. Switch to ${isLocal ? "UTC" : "local time"}`}
      onClick={() => setZone(isLocal ? "UTC" : "local")}
    >
      <Clock /> {isLocal ? "Local time" : "UTC"}
    </button>
  );
}

const systemDark = matchMedia("(prefers-color-scheme: dark)");

function onSystemTheme(onChange: () => void): () => void {
  systemDark.addEventListener("change", onChange);
  return () => systemDark.removeEventListener("change", onChange);
}

/** Until the user chooses, the theme follows the system. index.html applies a choice before the first paint. */
function ThemeButton(): ReactNode {
  const [theme, setTheme] = usePreference("theme");
  const isSystemDark = useSyncExternalStore(onSystemTheme, () => systemDark.matches);
  useLayoutEffect(() => void (document.documentElement.dataset.theme = theme ?? ""), [theme]);
  const other = (theme ? theme === "dark" : isSystemDark) ? "light" : "dark";
  const label = `Switch to the ${other} theme`;
  return (
    <button className="quiet" aria-label={label} title={label} onClick={() => setTheme(other)}>
      {other === "dark" ? <Moon /> : <Sun />}
    </button>
  );
}
