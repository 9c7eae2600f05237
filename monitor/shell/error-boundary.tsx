import { Component, type ReactNode } from "react";
import { Page } from "../ui/page.tsx";
import { ErrorNote } from "../ui/states.tsx";

/** Give it a `key` that changes with the page, so that leaving a broken one mends it. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    return (
      <Page
        title="This page cannot be shown"
        actions={<button onClick={() => location.reload()}>Reload</button>}
      >
        <p>The fault is the monitor's, and runs are not affected. After an upgrade, reloading mends it.</p>
        <ErrorNote error={this.state.error} />
      </Page>
    );
  }
}
