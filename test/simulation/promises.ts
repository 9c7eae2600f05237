/** What the simulation checks. A failure names one of these. */
export const PROMISES = {
  lost: "Nothing accepted is lost",
  stuck: "Every run ends once the faults stop",
  twice: "Nothing starts twice",
  blindRepeat: "No blind repeats",
  needless: "Only a worker that was cut off interrupts an activity",
  lease: "Nothing is published without the lease",
  checkpoint: "A restart resumes from the last checkpoint",
  inbox: "No run is released with news in its inbox",
  exact: "Exact values survive",
  secret: "Secrets stay secret",
  concurrency: "Concurrency limits hold",
  dependency: "A window waits for those that it depends on",
  cancel: "A cancel starts nothing further",
  drain: "A drained factory starts nothing",
  listing: "Listings and indexes agree with the runs",
  result: "What is safe to repeat ends with the fault-free status and data",
  retention: "Expired runs leave nothing behind",
  ownFault: "The engine has no fault of its own",
};

export type Broken = (promise: keyof typeof PROMISES, detail: string) => void;
