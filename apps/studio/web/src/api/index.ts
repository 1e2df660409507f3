// The server's whole interface. Every call rejects with an `ApiError`. Keep `?token=` in the page's address.
export * from "./catalogue";
export * from "./checking";
export * from "./design";
export * from "./documents";
export { ApiError, type ErrorKind } from "./request";
export * from "./running";
export * from "./training";
