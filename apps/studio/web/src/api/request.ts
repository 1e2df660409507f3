/**
 * - offline: no answer came, so the server has ended or the tunnel is down.
 * - token: the server was started again, and its new address must be opened.
 * - stale: another tab has saved a newer revision.
 * - exists: the file exists, or has changed since it was opened. Ask the user, then repeat with `overwrite`.
 * - invalid: the message says what would work.
 */
export type ErrorKind = "offline" | "token" | "stale" | "exists" | "missing" | "cancelled" | "invalid";

export class ApiError extends Error {
  constructor(
    readonly kind: ErrorKind,
    message: string,
  ) {
    super(message);
  }
}

const tokenKey = "weft.token";
let token = new URLSearchParams(location.search).get("token") ?? "";
if (token) localStorage.setItem(tokenKey, token);

/** A tab that outlives its server takes the token of the tab that was opened since. */
function takeNewerToken(): boolean {
  const stored = localStorage.getItem(tokenKey);
  if (!stored || stored === token) return false;
  token = stored;
  const address = new URL(location.href);
  address.searchParams.set("token", token);
  history.replaceState(history.state, "", address);
  return true;
}

export function addressOf(route: string, query: Record<string, string> = {}): string {
  return `/api/${route}?${new URLSearchParams({ ...query, token }).toString()}`;
}

export async function request<Answer>(
  route: string,
  init: RequestInit,
  query?: Record<string, string>,
): Promise<Answer> {
  let response: Response;
  let answer: unknown;
  try {
    response = await fetch(addressOf(route, query), init);
    answer = await response.json();
  } catch {
    if (init.signal?.aborted) throw new ApiError("cancelled", "Cancelled.");
    throw new ApiError("offline", "The server does not answer. Start `weft studio` again and open its address.");
  }
  if (response.ok) return answer as Answer;
  const { kind, error } = answer as { kind: ErrorKind; error: string };
  if (kind === "token" && takeNewerToken()) return request(route, init, query);
  throw new ApiError(kind, error);
}

export function get<Answer>(route: string): Promise<Answer> {
  return request(route, {});
}

export function post<Answer>(route: string, body: object, signal?: AbortSignal): Promise<Answer> {
  const headers = { "Content-Type": "application/json" };
  return request(route, { method: "POST", headers, body: JSON.stringify(body), signal: signal ?? null });
}

/** As `post`, but aborting also ends the work on the server. */
export async function postCancellable<Answer>(route: string, body: object, signal?: AbortSignal): Promise<Answer> {
  const ticket = crypto.randomUUID();
  const cancel = () => void post("cancel", { ticket }).catch(() => undefined);
  signal?.addEventListener("abort", cancel);
  try {
    return await post(route, { ...body, ticket }, signal);
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
}
