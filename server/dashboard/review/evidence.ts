// The evidence of one attempt, in the order in which a person needs it.
import { html } from 'hono/html';
import type { AcceptanceTests } from '../../../core/contract/acceptance.ts';
import { refuse } from '../../../core/errors.ts';
import { standingOf } from '../../../core/task/evidence-text.ts';
import { count } from '../../../core/text.ts';
import type { Html } from '../layout.ts';
import { comparison, patchSince } from './attempts.ts';
import { checkCard, evidenceOf, hasEvidence, passedChecks, printed } from './checks.ts';
import { spellOut } from './diff-lines.ts';
import { changedFiles, chosenFile, patchParts } from './patch.ts';
import { type Review, reviewPath, type ShownCheck } from './review.ts';
import { rowsOf } from './rows.ts';

/** `words` are what the agent was asked, and what it said. */
export function attemptEvidence(review: Review, words: Html): Html {
  const { attempt, checks, patch, acceptance, gaps } = review.evidence;
  const {
    asked,
    task: { verification },
  } = review;
  // Changed rows are the work itself, as a patch is, so they are shown even if their check passed.
  const isBrief = (check: ShownCheck): boolean =>
    check.status === 'pass' && !check.question && rowsOf(check).length === 0;
  const others = checks.filter((check) => !asked.includes(check) && !isBrief(check));
  const rank = ({ status }: ShownCheck): number => ['fail', 'error', 'skipped', 'pass'].indexOf(status);
  const parts = patch && patchParts(review, patch);
  const files = verification?.attempt === attempt && verification?.git?.diff;
  return html`${gaps.map((gap) => html`<p class="notice fair">${gap}</p>`)}
    ${asked.filter(hasEvidence).map((check) => html`<section class="card check" aria-label="${check.name}"><h3>${check.name}</h3>${evidenceOf(review, check)}</section>`)}
    ${others.sort((a, b) => rank(a) - rank(b)).map((check) => checkCard(review, check))}
    ${parts?.inQuestion}
    ${words}
    ${passedChecks(review, checks.filter(isBrief))}
    ${parts ? parts.rest : files && changedFiles(files)}
    ${acceptance && acceptanceTests(acceptance)}`;
}

function acceptanceTests({ tester, tests, files }: AcceptanceTests): Html {
  return html`<details class="passed"><summary>${count(tests.length, 'acceptance test')}, by the tester ${tester}</summary>
    <ul>${tests.map((test) => html`<li><span class="verbatim">${spellOut(test.name)}</span> <span class="muted">${standingOf(test)}</span></li>`)}</ul>
    ${files.map(({ path, text }) => html`<p><code>${spellOut(path)}</code></p>${printed(text)}`)}</details>`;
}

/** A comparison, one check or one file. Undefined if the address asks for none of them. */
export function partOfEvidence(review: Review): Html | undefined {
  const { evidence, earlier, query } = review;
  if (!query.file && !query.check) return earlier && comparison(review, earlier);
  const check = query.check && evidence.checks[query.check - 1];
  const patch = earlier ? patchSince(earlier, evidence)?.patch : evidence.patch;
  const part = (check && checkCard(review, check)) || (patch && chosenFile(review, patch));
  if (!part) refuse('not_found', `That attempt of ${evidence.task_id} has no such check or file.`);
  return html`<p><a href="${reviewPath(review, { since: query.since })}">← All the evidence</a></p>${part}`;
}
