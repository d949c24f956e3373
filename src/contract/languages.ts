export type Language = "python" | "shell" | "javascript";

/** By a script's name. One without an extension is Python. Only a process runs the other two. */
export function languageOf(path: string): Language | undefined {
  const extension = /\.([^./]+)$/.exec(path)?.[1]?.toLowerCase() ?? "py";
  if (extension === "py" || extension === "pyw") return "python";
  if (extension === "sh") return "shell";
  return /^[cm]?js$/.test(extension) ? "javascript" : undefined;
}
