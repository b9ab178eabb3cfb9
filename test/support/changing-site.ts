import { unique } from './product.ts';
import { startSite } from './site.ts';

/** A site whose pages answer with their `status`, which a test may change, and count their `visits`. */
export async function startChangingSite() {
  const { host, origin, pages } = await startSite();
  return {
    host,
    page(status) {
      const path = `/${unique('page')}`;
      const page = { status, visits: 0, check: (rest) => ({ type: 'http', url: origin + path, ...rest }) };
      pages[path] = (_, response) => {
        page.visits += 1;
        response.writeHead(page.status).end();
      };
      return page;
    },
  };
}
