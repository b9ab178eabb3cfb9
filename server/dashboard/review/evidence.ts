// The evidence of one attempt, in the order in which a person needs it.
import { html } from 'hono/html';
import { refuse } from '../../../core/errors.ts';
import type { Html } from '../layout.ts';
import { comparison, patchSince } from './attempts.ts';
import { checkCard, evidenceOf, hasEvidence, passedChecks } from './checks.ts';
import { changedFiles, chosenFile, patchParts } from './patch.ts';
import { type Review, reviewPath, type ShownCheck } from './review.ts';
import { rowsOf } from './rows.ts';

/** `words` are what the agent was asked, and what it said. */
export function attemptEvidence(review: Review, words: Html): Html {
  const { attempt, checks, patch, gaps } = review.evidence;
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
    ${parts ? parts.rest : files && changedFiles(files)}`;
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
