// Open escalations, grouped by their reason.
import type { EscalationView } from '../core/contract/responses.ts';
import type { Queryable, Slice } from './database.ts';
import { ESCALATION } from './escalations.ts';

/** Selects the open escalations that match every given field. */
export interface OpenEscalations {
  reason?: EscalationView['reason'] | undefined;
  label?: string | undefined;
  /** Part of the detail, the subject, or the task's id or title. */
  q?: string | undefined;
  ids?: string[] | undefined;
  /** Leaves out those that opened after this one. */
  up_to?: string | undefined;
}

export interface EscalationGroup {
  reason: EscalationView['reason'];
  total: number;
  newest_id: string;
  /** The details that several escalations of the group share, the most frequent first. */
  shared: { detail: string; total: number }[];
}

const SHARED_DETAILS = 3;
/** One short line, so that a shared detail can be given as `q`. */
const START_OF_DETAIL = String.raw`substring(detail from '^[^\r\n]{0,100}')`;

const MATCHING = `(
  select e.* from countersign.escalations e left join countersign.tasks t on t.id = e.task_id
  where closed_at is null and ($1::text is null or reason = $1) and ($2::text is null or $2 = any (t.labels))
    and ($3::text is null or strpos(lower(concat_ws(E'\\n', task_id, subject, title, detail)), lower($3)) > 0)
    and ($4::bigint[] is null or e.id = any ($4)) and ($5::bigint is null or e.id <= $5)) escalations`;

const valuesOf = ({ reason, label, q, ids, up_to }: OpenEscalations): unknown[] => [reason, label, q, ids, up_to];

/** The group with the oldest escalation comes first. */
export async function groupEscalations(db: Queryable, filter: OpenEscalations): Promise<EscalationGroup[]> {
  const { rows } = await db.query<EscalationGroup>(
    `select reason, sum(total)::int as total, max(newest_id) as newest_id,
       coalesce(json_agg(json_build_object('detail', detail, 'total', total) order by rank)
         filter (where total > 1 and rank <= ${SHARED_DETAILS}), '[]') as shared
     from (
       select reason, ${START_OF_DETAIL} as detail, count(*) as total, min(id) as oldest_id, max(id) as newest_id,
         row_number() over (partition by reason order by count(*) desc, min(id)) as rank
       from ${MATCHING} group by 1, 2) details
     group by reason order by min(oldest_id)`,
    valuesOf(filter),
  );
  return rows;
}

/** Oldest first. */
export async function sliceEscalations(
  db: Queryable,
  filter: OpenEscalations,
  { offset, limit }: Slice,
): Promise<EscalationView[]> {
  const { rows } = await db.query<EscalationView>(
    `select ${ESCALATION} from (select * from ${MATCHING} order by id offset $6 limit $7) page order by id`,
    [...valuesOf(filter), offset, limit],
  );
  return rows;
}
