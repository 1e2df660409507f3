import { useEffect, useRef, useState } from "react";
import { messageOf } from "../controls";

type Job = (signal: AbortSignal) => Promise<void>;

/** How long a request that is already out of date may run on, so that a dragged slider still shows its steps. */
const patience = 400;

/** Runs one job at a time, and of those that arrive meanwhile only the last. */
class LatestJob {
  private running?: { controller: AbortController; started: number };
  private waiting?: Job;

  submit(job: Job) {
    this.waiting = job;
    if (!this.running) return this.advance();
    const { controller, started } = this.running;
    setTimeout(() => controller.abort(), started + patience - performance.now());
  }

  cancel() {
    this.waiting = undefined;
    this.running?.controller.abort();
  }

  private advance() {
    const job = this.waiting;
    this.waiting = undefined;
    this.running = job && { controller: new AbortController(), started: performance.now() };
    if (job && this.running) void job(this.running.controller.signal).finally(() => this.advance());
  }
}

interface Answered<Question, Answer> {
  /** The last that came. It stays while the next is on its way, so that nothing flickers. */
  answer?: Answer;
  /** What `answer` is the answer to. */
  asked?: Question;
  /** Why the last request failed. */
  error?: string;
  busy: boolean;
}

/** Asks whenever the question's JSON changes, and again after `pause` milliseconds, if it gives any. Null asks nothing. */
export function useAnswer<Question, Answer>(
  question: Question | null,
  ask: (question: Question, signal: AbortSignal) => Promise<Answer>,
  pause?: (answer?: Answer) => number | undefined,
): Answered<Question, Answer> {
  const key = JSON.stringify(question);
  const [jobs] = useState(() => new LatestJob());
  const [state, setState] = useState<{ key?: string; asked?: Question; answer?: Answer; error?: string }>({});
  const latest = useRef({ ask, pause });
  useEffect(() => {
    latest.current = { ask, pause };
  });
  useEffect(() => () => jobs.cancel(), [jobs]);
  useEffect(() => {
    const asked = JSON.parse(key) as Question | null;
    if (asked === null) {
      setState((last) => ({ ...last, key }));
      return jobs.cancel();
    }
    let current = true;
    let timer: number | undefined;
    const job: Job = async (signal) => {
      let answer: Answer | undefined;
      try {
        answer = await latest.current.ask(asked, signal);
        if (!signal.aborted) setState({ key, asked, answer });
      } catch (error) {
        if (current && !signal.aborted) setState((last) => ({ ...last, key, error: messageOf(error) }));
      }
      const wait = latest.current.pause?.(answer);
      if (current && wait) timer = setTimeout(() => jobs.submit(job), wait);
    };
    jobs.submit(job);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [key, jobs]);
  return { ...state, busy: question !== null && state.key !== key };
}
