// The operations of this folder, which its Go files implement.

/** Gives the statuses with their reason phrases, as JSON. */
export function statusCodes(): string;
