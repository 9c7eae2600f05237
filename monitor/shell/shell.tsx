import type { ReactNode } from "react";
import { Link, Route, Switch } from "wouter";
import { EventsPage } from "../events/events-page.tsx";
import { RunPage } from "../run/run-page.tsx";
import { OverviewPage } from "../overview/overview-page.tsx";
import { PipelinePage } from "../pipelines/pipeline-page.tsx";
import { PipelinesPage } from "../pipelines/pipelines-page.tsx";
import { RunsPage } from "../runs/runs-page.tsx";
import { TriggerPage } from "../triggers/trigger-page.tsx";
import { TriggersPage } from "../triggers/triggers-page.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { WatermarksPage } from "../watermarks/watermarks-page.tsx";
import { Frame } from "./frame.tsx";

export function Shell(): ReactNode {
  return (
    <Frame>
      <Switch>
        <Route path="/" component={OverviewPage} />
        <Route path="/runs" component={RunsPage} />
        <Route path="/pipelines" component={PipelinesPage} />
        <Route path="/pipelines/:name">{({ name }) => <PipelinePage name={name} />}</Route>
        <Route path="/runs/:id">{({ id }) => <RunPage runId={id} />}</Route>
        <Route path="/triggers" component={TriggersPage} />
        <Route path="/triggers/:name">{({ name }) => <TriggerPage key={name} name={name} />}</Route>
        <Route path="/events" component={EventsPage} />
        <Route path="/watermarks" component={WatermarksPage} />
        <Route>
          <Page title="No such page">
            <Empty title="The monitor has no page at this address.">
              <Link href="/">Go to the overview</Link>
            </Empty>
          </Page>
        </Route>
      </Switch>
    </Frame>
  );
}
