import {
  Box,
  Copy,
  Database,
  FileSearch,
  Funnel,
  GitBranch,
  Globe,
  Hourglass,
  ListPlus,
  type LucideIcon,
  OctagonX,
  Repeat,
  RotateCw,
  Search,
  ShieldCheck,
  Split,
  Trash2,
  Variable,
  Webhook,
  Workflow,
  Zap,
} from "lucide-react";
import type { ReactNode } from "react";

const ICONS = new Map<string, LucideIcon>(
  Object.entries({
    appendvariable: ListPlus,
    azurefunctionactivity: Zap,
    copy: Copy,
    delete: Trash2,
    executepipeline: Workflow,
    fail: OctagonX,
    filter: Funnel,
    foreach: Repeat,
    getmetadata: FileSearch,
    ifcondition: GitBranch,
    lookup: Search,
    script: Database,
    setvariable: Variable,
    sqlserverstoredprocedure: Database,
    switch: Split,
    until: RotateCw,
    validation: ShieldCheck,
    wait: Hourglass,
    webactivity: Globe,
    webhook: Webhook,
  }),
);

export function TypeIcon({ type }: { type: string }): ReactNode {
  const Icon = ICONS.get(type.toLowerCase()) ?? Box;
  return <Icon className="muted" />;
}
