const unescaped = (text) => text.replaceAll('&quot;', '"').replaceAll('&#39;', "'").replaceAll('&amp;', '&');
const hiddenIn = (form) =>
  [...form.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)].map(([, name, value]) => [name, unescaped(value)]);

export const wordsOf = (page) => unescaped(page.replace(/<[^>]*>/g, ' ')).replace(/\s+/g, ' ');

/** An operator's session in the dashboard, without a browser. */
export async function signIn({ url, tokenFor }) {
  const post = (path, form, headers) =>
    fetch(url + path, { method: 'POST', body: new URLSearchParams(form), headers, redirect: 'manual' });
  const signedIn = await post('/sign-in', { token: await tokenFor('olga', 'operator') });
  const [cookie] = signedIn.headers.get('set-cookie').split(';');
  const read = async (path) => (await fetch(url + path, { headers: { cookie } })).text();
  /** The form with this action, as the page has it now. Calling it sends it, with `typed` filled in. */
  async function unconfirmedFormOn(path, action, containing = '') {
    const forms = (await read(path)).match(/<form[\s\S]*?<\/form>/g);
    const form = forms.find((text) => text.includes(`action="${action}"`) && text.includes(containing));
    if (!form) throw new Error(`${path} has no form for ${action}`);
    return (typed = {}) => post(action, { reason: 'x', ...Object.fromEntries(hiddenIn(form)), ...typed }, { cookie });
  }
  /** Presses a button of the page that asks for a confirmation. */
  function press(page, button = 'confirmed') {
    const [form, action] = /<form class="card" method="post" action="(.*?)"[\s\S]*/.exec(page);
    const [, value = ''] = new RegExp(`<button[^>]* name="${button}"(?: value="(.*?)")?`).exec(form);
    return post(action, [...hiddenIn(form), [button, value]], { cookie });
  }
  /** The same, but it confirms if it is asked to. */
  async function formOn(...where) {
    const send = await unconfirmedFormOn(...where);
    return async (typed) => {
      const response = await send(typed);
      return response.status === 200 ? press(await response.text()) : response;
    };
  }
  const decide = async (name, id) => (await (await formOn(`/tasks/${id}`, `/decisions/${name}`))()).status;
  return { cookie, read, formOn, unconfirmedFormOn, press, decide };
}
