import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/controls.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { queryClient } from "./server/live.ts";
import { Shell } from "./shell/shell.tsx";
import { hashRouting } from "./ui/address.ts";

createRoot(document.getElementById("monitor") as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <Router {...hashRouting}>
      <Shell />
    </Router>
  </QueryClientProvider>,
);
