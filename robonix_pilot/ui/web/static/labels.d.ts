// The server makes labels.js, in ui/web/labels.py. A label is its words and its tone.
export const LABELS: Record<string, [string, string]>;
