/** An operator's session in the dashboard, without a browser. */
export async function signIn({ url, tokenFor }) {
  const post = (path, form, headers) =>
    fetch(url + path, { method: 'POST', body: new URLSearchParams(form), headers, redirect: 'manual' });
  const signedIn = await post('/sign-in', { token: await tokenFor('olga', 'operator') });
  const [cookie] = signedIn.headers.get('set-cookie').split(';');
  const read = async (path) => (await fetch(url + path, { headers: { cookie } })).text();
  /** The form with this action, as the page has it now. Calling it sends it, with `typed` filled in. */
  async function formOn(path, action, containing = '') {
    const forms = (await read(path)).match(/<form[\s\S]*?<\/form>/g);
    const form = forms.find((text) => text.includes(`action="${action}"`) && text.includes(containing));
    if (!form) throw new Error(`${path} has no form for ${action}`);
    const hidden = [...form.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)];
    const fields = Object.fromEntries(hidden.map(([, name, value]) => [name, value.replaceAll('&amp;', '&')]));
    return (typed = {}) => post(action, { reason: 'x', ...fields, ...typed }, { cookie });
  }
  const decide = async (name, id) => (await (await formOn(`/tasks/${id}`, `/decisions/${name}`))()).status;
  return { cookie, read, formOn, decide };
}
