/** An operator's session in the dashboard, without a browser. */
export async function signIn({ url, tokenFor }) {
  const post = (path, form, headers) =>
    fetch(url + path, { method: 'POST', body: new URLSearchParams(form), headers, redirect: 'manual' });
  const signedIn = await post('/sign-in', { token: await tokenFor('olga', 'operator') });
  const [cookie] = signedIn.headers.get('set-cookie').split(';');
  const read = async (path) => (await fetch(url + path, { headers: { cookie } })).text();
  const [, csrf] = /name="csrf" value="(\w+)"/.exec(await read('/tasks'));
  const decide = async (name, id) => (await post(`/decisions/${name}`, { id, csrf, reason: 'x' }, { cookie })).status;
  return { read, decide };
}
