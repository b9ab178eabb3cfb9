/** With no user or password in it, which `fetch` refuses and logs would show. */
export function isPlainHttpUrl(text: string): boolean {
  return /^https?:\/\/[^/@]+(\/|$)/i.test(text) && URL.canParse(text);
}
