const STRING = /("""|''')[\s\S]*?\1|`(?:\\[\s\S]|[^\\`])*`|'(?:\\.|[^\\'\n])*'|"(?:\\.|[^\\"\n])*"/g;
const LINE_LENGTH = 400;

const TEST = /^(?:await )?x?(?:it|test)[.(]|^(?:async )?def test/;
const PLAIN_TEST = /^(?:await )?(?:it|test)\((['"])([^\\]+?)\1 ?,|^(?:async )?def (test\w*)\(/;
const GROUP = /^x?(?:describe|suite|context)[.(]|^class /;
const PLAIN_GROUP = /^(?:describe|suite|context)\(|^class (?:Test|\w+\([\w.]*TestCase\))/;
const OTHER_DECORATOR = /^@(?!(?:pytest\.)?mark\.(?:parametrize|asyncio)\b)/;
const SKIP = /skip(?!s|p)|xfail|\btodo ?:|\.(?:todo|failing|fails)\b|\bfails ?:|pytestmark|__test__|deselect/i;
const FOCUS = /\.only\b|\bonly ?:|\bf(?:it|describe)\(/;

/** A line of code, which also stands for the block indented under it. */
interface Block {
  indent: number;
  text: string;
  kind: 'test' | 'group' | 'other';
  /** Nothing on the line, in its decorators or in the test's body keeps it from running. */
  isPlain: boolean;
}

/**
 * The titles of the JavaScript or Python tests that are sure to run once their file loads: those under no condition,
 * loop or mark. Doubtful tests are left out, since expecting them could fail honest work.
 */
export function plainTestsIn(code: string): string[] {
  const tests: Block[] = [];
  const open: Block[] = [];
  let decorators: string[] = [];
  // A string of several lines may hold the text of a test.
  for (const line of code.replace(STRING, (found) => (found.includes('\n') ? '``' : found)).split('\n')) {
    const text = line.trim().slice(0, LINE_LENGTH);
    if (text === '') continue;
    const bare = text.replace(STRING, '``');
    if (FOCUS.test(bare)) return [];
    if (bare.startsWith('@') || (decorators.length > 0 && !/^(?:async def|def|class) /.test(bare))) {
      decorators.push(bare);
      continue;
    }
    const indent = line.search(/\S/);
    while (hasEnded(open.at(-1), indent, text)) open.pop();
    const kind = kindOf(text);
    const skips = [bare, ...decorators].some((part) => SKIP.test(part));
    const test = open.find((block) => block.kind === 'test');
    const returnsEarly = /\breturn\b/.test(bare) && open.every((up) => up.kind === 'group' || /^if\b/.test(up.text));
    if (test && skips) test.isPlain = false;
    // A hook or a helper may skip any test of the file.
    if (!test && kind === 'other' && (skips || returnsEarly)) return [];
    const isPlain =
      (kind === 'test' ? PLAIN_TEST : PLAIN_GROUP).test(text) &&
      !skips &&
      !decorators.some((part) => OTHER_DECORATOR.test(part)) &&
      open.every((up) => up.kind === 'group' && up.isPlain);
    const block: Block = { indent, text, kind, isPlain };
    if (kind === 'test') tests.push(block);
    open.push(block);
    decorators = [];
  }
  const doubtful = new Set(tests.filter(({ isPlain }) => !isPlain).map(titleOf));
  return [...new Set(tests.map(titleOf))].filter((title) => title !== '' && !doubtful.has(title));
}

/** Whether code that tests share, such as a conftest.py, can skip them. */
export function canSkip(code: string): boolean {
  return SKIP.test(code.replace(STRING, '``'));
}

function hasEnded(block: Block | undefined, indent: number, text: string): boolean {
  if (!block || block.indent < indent) return false;
  // Code between braces need not be indented.
  return block.indent > indent || !block.text.endsWith('{') || text.startsWith('}');
}

function kindOf(text: string): Block['kind'] {
  if (TEST.test(text)) return 'test';
  return GROUP.test(text) ? 'group' : 'other';
}

function titleOf({ text }: Block): string {
  const match = PLAIN_TEST.exec(text);
  return match?.[2] ?? match?.[3] ?? '';
}
