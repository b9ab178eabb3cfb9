--
-- PostgreSQL database dump
--

\restrict E5rpu8DafQ6kPTvi0UNhymrCK04QFrqi3TkYE6FzpCnDd4PxfteHvcfW7bvHPZQ

-- Dumped from database version 18.6
-- Dumped by pg_dump version 18.6

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: countersign; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA countersign;


--
-- Name: vector; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;


--
-- Name: EXTENSION vector; Type: COMMENT; Schema: -; Owner: -
--

COMMENT ON EXTENSION vector IS 'vector data type and ivfflat and hnsw access methods';


--
-- Name: complete_task(text, text, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.complete_task(id text, result text, agent text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
declare
  task countersign.tasks;
  holder text;
  unmet text;
  refusal text;
begin
  if id is null or result is null or agent is null then
    raise null_value_not_allowed using message = 'invalid: complete_task() needs an id, a result and an agent';
  end if;
  if agent !~ '^[[:alnum:]_][[:alnum:]_ .@:/-]{0,127}$' then
    raise invalid_parameter_value using message = 'invalid: the third argument is the agent''s name',
      hint = 'A name has letters, digits, spaces and . _ - @ : /, at most 128.';
  end if;
  if octet_length(result) > 256 * 1024 then
    raise program_limit_exceeded using message = 'too_large: the result is over 256 KiB';
  end if;

  select * into task from countersign.tasks t
  where t.id = (select countersign.resolve_task_id(complete_task.id, complete_task.agent, null)) for no key update;
  if not found then
    if exists (select from countersign.routines r where r.id = complete_task.id and deleted_at is null) then
      raise object_not_in_prerequisite_state using message = format('not_ready: the routine %s has not fired yet', id),
        hint = 'An operator can fire it now, with: countersign routine trigger';
    end if;
    raise no_data_found using message = format('not_found: there is no task %s', id);
  end if;

  if (task.claim ->> 'expires_at')::timestamptz > clock_timestamp() then
    holder := task.claim ->> 'agent';
  end if;
  select string_agg(needed, ', ') into unmet from unnest(task.depends_on) needed
  where not exists (
    select from countersign.tasks named join countersign.tasks fix using (root_id)
    where named.id = needed and fix.state = 'verified'
  );

  refusal := case
    when task.state not in ('pending', 'in_progress', 'correcting') then format('wrong_state: %s is %s', task.id, task.state)
    when task.attempts >= task.max_attempts then format('wrong_state: %s has no attempt left', task.id)
    when task.stop_reason is not null then format('not_ready: %s is blocked', task.id)
    when unmet is not null then format('not_ready: %s waits for %s', task.id, unmet)
    when holder <> agent then format('already_claimed: %s is held by %s', task.id, holder)
    when holder is null and task.assignee <> agent then format('forbidden: %s is assigned to %s', task.id, task.assignee)
  end;
  if refusal is null then
    insert into countersign.inbox (task_id, agent, result) values (task.id, agent, result) on conflict do nothing;
    if found then return; end if;
    refusal := format('wrong_state: %s has been completed already, and that is on its way to be checked', task.id);
  end if;
  raise object_not_in_prerequisite_state using message = refusal;
end $_$;


--
-- Name: complete_task(bigint, text, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.complete_task(id bigint, result text, agent text) RETURNS void
    LANGUAGE sql
    RETURN countersign.complete_task((id)::text, result, agent);


--
-- Name: guard_task(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.guard_task() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  if tg_op = 'INSERT' then
    -- An imported task may start anywhere short of verified, which takes evidence like any other.
    if new.state <> 'pending' and (new.import_id is null or new.state = 'verified') then
      raise check_violation using message = format('task %s must start as pending, not as %s', new.id, new.state);
    end if;
    return new;
  end if;

  if new.state <> old.state and not countersign.is_legal_transition(old.state, new.state) then
    raise check_violation using message = format('illegal transition of task %s: %s to %s', old.id, old.state, new.state);
  end if;

  if new.criteria <> old.criteria and new.criteria_revision <= old.criteria_revision then
    raise check_violation using message = format('new criteria for task %s need a new criteria_revision', old.id);
  end if;

  if new.state = 'verified' and not exists (
    select from countersign.verifications v
    where (v.task_id, v.attempt, v.criteria_revision) = (new.id, new.attempts, new.criteria_revision)
      and v.verdict = 'PASS'
      and case
        when v.decided_by is null then jsonb_array_length(v.checks) = jsonb_array_length(new.criteria)
        else v.decided_by <> all (old.contributors || new.contributors)
      end
  ) then
    raise check_violation using
      message = format('task %s cannot be verified without evidence', old.id),
      hint = 'It needs a verification of this attempt that passed every criterion, or the decision of an operator who did not work on it.';
  end if;

  return new;
end $$;


--
-- Name: is_legal_transition(text, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.is_legal_transition(from_state text, to_state text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (to_state = ANY (CASE from_state WHEN 'pending'::text THEN ARRAY['in_progress'::text, 'cancelled'::text] WHEN 'in_progress'::text THEN ARRAY['done'::text, 'pending'::text, 'correcting'::text, 'failed'::text, 'cancelled'::text] WHEN 'done'::text THEN ARRAY['pending_review'::text, 'cancelled'::text] WHEN 'pending_review'::text THEN ARRAY['verified'::text, 'correcting'::text, 'rejected'::text, 'cancelled'::text] WHEN 'correcting'::text THEN ARRAY['in_progress'::text, 'verified'::text, 'rejected'::text, 'cancelled'::text] ELSE ARRAY[]::text[] END));


--
-- Name: queue_alerts(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.queue_alerts() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  insert into countersign.alerts (channel, escalation_id, type)
  select name, new.id, tg_argv[0] from countersign.alert_channels;
  return null;
end $$;


--
-- Name: refuse_rewrite(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.refuse_rewrite() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  raise check_violation using message = format('countersign.%s is append-only', tg_table_name);
end $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: tasks; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.tasks (
    id text NOT NULL,
    "position" bigint NOT NULL,
    revision integer NOT NULL,
    state text NOT NULL,
    title text NOT NULL,
    description text,
    assignee text,
    workspace text,
    lease text NOT NULL,
    criteria jsonb NOT NULL,
    criteria_revision integer NOT NULL,
    depends_on text[] NOT NULL,
    attempts integer NOT NULL,
    max_attempts integer NOT NULL,
    claim jsonb,
    agent text GENERATED ALWAYS AS (COALESCE((claim ->> 'agent'::text), assignee)) STORED,
    ended_leases integer NOT NULL,
    contributors text[] NOT NULL,
    stop_reason text,
    review jsonb,
    verification jsonb,
    feedback jsonb NOT NULL,
    root_id text NOT NULL,
    fix_number integer NOT NULL,
    correction_task_id text,
    routine_id text,
    occurrence integer,
    import_id text,
    metadata jsonb NOT NULL,
    hidden boolean NOT NULL,
    idle_since timestamp with time zone NOT NULL,
    neglected boolean NOT NULL,
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    started_at timestamp with time zone,
    CONSTRAINT attempts_are_bounded CHECK (((attempts >= 0) AND (attempts <= max_attempts))),
    CONSTRAINT has_criteria CHECK (((jsonb_array_length(criteria) > 0) OR (import_id IS NOT NULL))),
    CONSTRAINT work_needs_a_claim CHECK (((state <> 'in_progress'::text) OR (claim IS NOT NULL)))
);


--
-- Name: resolve_task_id(text, text, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.resolve_task_id(given text, worker text, claim_id text) RETURNS text
    LANGUAGE sql STABLE
    RETURN COALESCE((SELECT tasks.id FROM countersign.tasks WHERE (tasks.id = resolve_task_id.given)), (SELECT tasks.id FROM countersign.tasks WHERE ((tasks.routine_id = resolve_task_id.given) AND (resolve_task_id.claim_id IS NOT NULL) AND ((tasks.claim ->> 'id'::text) = resolve_task_id.claim_id))), (SELECT tasks.id FROM countersign.tasks WHERE ((tasks.routine_id = resolve_task_id.given) AND (tasks.state = 'in_progress'::text) AND (tasks.agent = resolve_task_id.worker)) ORDER BY tasks.occurrence DESC LIMIT 1), (SELECT tasks.id FROM countersign.tasks WHERE (tasks.routine_id = resolve_task_id.given) ORDER BY tasks.occurrence DESC, tasks.fix_number DESC LIMIT 1));


--
-- Name: submissions; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.submissions (
    task_id text NOT NULL,
    attempt integer NOT NULL,
    agent text NOT NULL,
    result text NOT NULL,
    at timestamp with time zone NOT NULL
);


--
-- Name: verifications; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.verifications (
    id bigint NOT NULL,
    task_id text NOT NULL,
    attempt integer NOT NULL,
    criteria_revision integer NOT NULL,
    verdict text,
    checks jsonb NOT NULL,
    decided_by text,
    reason text,
    imported boolean DEFAULT false NOT NULL,
    at timestamp with time zone NOT NULL,
    CONSTRAINT a_pass_passed_every_check CHECK (((verdict IS DISTINCT FROM 'PASS'::text) OR (decided_by IS NOT NULL) OR ((jsonb_array_length(checks) > 0) AND (jsonb_array_length(checks) = jsonb_array_length(jsonb_path_query_array(checks, '$[*]?(@."status" == "pass")'::jsonpath)))))),
    CONSTRAINT decisions_give_a_reason CHECK (((decided_by IS NULL) OR (COALESCE(reason, ''::text) <> ''::text))),
    CONSTRAINT known_verdict CHECK ((verdict = ANY (ARRAY['PASS'::text, 'PARTIAL'::text, 'FAIL'::text])))
);


--
-- Name: agent_task_verifications; Type: VIEW; Schema: countersign; Owner: -
--

CREATE VIEW countersign.agent_task_verifications AS
 SELECT v.id,
    v.task_id,
    v.attempt,
    v.criteria_revision,
    s.agent AS agent_name,
    s.result,
    v.verdict,
    v.checks,
    v.decided_by,
    v.reason,
    v.imported,
    v.at AS created_at
   FROM ((countersign.verifications v
     JOIN countersign.submissions s USING (task_id, attempt))
     JOIN countersign.tasks t ON ((t.id = v.task_id)))
  WHERE (NOT t.hidden);


--
-- Name: agent_tasks; Type: VIEW; Schema: countersign; Owner: -
--

CREATE VIEW countersign.agent_tasks AS
 SELECT t.id,
    t.title,
    t.description,
    t.agent AS agent_name,
        CASE
            WHEN (t.state = ANY (ARRAY['pending_review'::text, 'verified'::text, 'rejected'::text])) THEN 'done'::text
            WHEN (t.state = 'correcting'::text) THEN 'pending'::text
            ELSE t.state
        END AS status,
        CASE
            WHEN (t.state = ANY (ARRAY['pending_review'::text, 'verified'::text, 'rejected'::text, 'correcting'::text])) THEN t.state
            WHEN ((t.state = 'in_progress'::text) AND (t.attempts > 0)) THEN 'correcting'::text
            ELSE 'none'::text
        END AS verification_status,
    t.criteria AS acceptance_criteria,
    s.result AS last_result,
    t.state,
    t.attempts,
    t.max_attempts,
    t.feedback,
    t.depends_on,
    t.root_id,
    t.correction_task_id,
    t.routine_id,
    (t.import_id IS NOT NULL) AS imported,
    t.metadata,
    t.created_at,
    t.started_at,
    t.updated_at
   FROM (countersign.tasks t
     LEFT JOIN countersign.submissions s ON (((s.task_id = t.id) AND (s.attempt = t.attempts))))
  WHERE (NOT t.hidden);


--
-- Name: alert_channels; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.alert_channels (
    name text NOT NULL,
    not_before timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: alerts; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.alerts (
    id bigint NOT NULL,
    message_id uuid DEFAULT gen_random_uuid() NOT NULL,
    channel text NOT NULL,
    escalation_id bigint NOT NULL,
    type text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    last_error text,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    delivered_at timestamp with time zone,
    CONSTRAINT known_type CHECK ((type = ANY (ARRAY['escalation.opened'::text, 'escalation.recovered'::text])))
);


--
-- Name: alerts_id_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

ALTER TABLE countersign.alerts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME countersign.alerts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: audits; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.audits (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    score double precision,
    dimensions jsonb NOT NULL
);


--
-- Name: audits_id_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

ALTER TABLE countersign.audits ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME countersign.audits_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: dependency_lock; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.dependency_lock (
);


--
-- Name: escalations; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.escalations (
    id bigint NOT NULL,
    task_id text,
    subject text,
    reason text NOT NULL,
    detail text NOT NULL,
    opened_at timestamp with time zone DEFAULT now() NOT NULL,
    acknowledged_at timestamp with time zone,
    acknowledged_by text,
    closed_at timestamp with time zone,
    closed_by text,
    resolution text,
    CONSTRAINT about_one_thing CHECK (((task_id IS NULL) <> (subject IS NULL)))
);


--
-- Name: escalations_id_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

ALTER TABLE countersign.escalations ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME countersign.escalations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: events; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.events (
    id bigint NOT NULL,
    task_id text NOT NULL,
    at timestamp with time zone NOT NULL,
    type text NOT NULL,
    actor text,
    from_state text,
    to_state text NOT NULL,
    summary text NOT NULL,
    data jsonb NOT NULL
);


--
-- Name: events_id_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

ALTER TABLE countersign.events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME countersign.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: surveillance; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.surveillance (
    only_row boolean DEFAULT true NOT NULL,
    cron text NOT NULL,
    late_at timestamp with time zone NOT NULL,
    CONSTRAINT surveillance_only_row_check CHECK (only_row)
);


--
-- Name: sweeps; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.sweeps (
    id text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    idle_before timestamp with time zone NOT NULL,
    last_position bigint NOT NULL,
    report jsonb,
    finished_at timestamp with time zone
);


--
-- Name: workers; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.workers (
    id text NOT NULL,
    seen_at timestamp with time zone NOT NULL
);


--
-- Name: health; Type: VIEW; Schema: countersign; Owner: -
--

CREATE VIEW countersign.health AS
 WITH last_sweep AS (
         SELECT s.id,
            t.state,
            t.feedback
           FROM (countersign.sweeps s
             LEFT JOIN countersign.tasks t USING (id))
          WHERE (s.finished_at IS NOT NULL)
          ORDER BY s.finished_at DESC
         LIMIT 1
        ), checks(name, cause) AS (
         VALUES ('workers'::text,( SELECT 'No worker has polled the task queue in the last 20 seconds.'::text
                  WHERE (NOT (EXISTS ( SELECT
                           FROM countersign.workers
                          WHERE (workers.seen_at > (now() - '00:00:20'::interval))))))), ('surveillance'::text,COALESCE(( SELECT 'No worker has registered the schedule.'::text
                  WHERE (NOT (EXISTS ( SELECT
                           FROM countersign.surveillance)))), ( SELECT format('A sweep should have ended by %s.'::text, date_trunc('second'::text, surveillance.late_at)) AS format
                   FROM countersign.surveillance
                  WHERE (surveillance.late_at < now())), ( SELECT format('The last sweep, %s, is not verified. %s'::text, last_sweep.id, jsonb_path_query_array(last_sweep.feedback, '$[*]."name"'::jsonpath)) AS format
                   FROM last_sweep
                  WHERE (last_sweep.state IS DISTINCT FROM 'verified'::text)))), ('canaries'::text,( SELECT string_agg(format('%s should be %s and is %s.'::text, (last_sweep.id || canary.suffix), canary.expected, COALESCE(task.found, 'missing'::text)), ' '::text) AS string_agg
                   FROM last_sweep,
                    ( VALUES ('.pass'::text,'verified'::text), ('.fail'::text,'rejected'::text)) canary(suffix, expected),
                    LATERAL ( SELECT ( SELECT t.state
                                   FROM countersign.tasks t
                                  WHERE (t.id = (last_sweep.id || canary.suffix))) AS found) task
                  WHERE (task.found IS DISTINCT FROM canary.expected)))
        )
 SELECT name,
    (cause IS NULL) AS ok,
    cause
   FROM checks;


--
-- Name: inbox; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.inbox (
    id bigint NOT NULL,
    task_id text NOT NULL,
    agent text,
    result text,
    at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT completions_are_whole CHECK (((agent IS NULL) = (result IS NULL)))
);


--
-- Name: inbox_id_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

ALTER TABLE countersign.inbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME countersign.inbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: migrations; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.migrations (
    id integer NOT NULL,
    name character varying(255) NOT NULL,
    run_on timestamp without time zone NOT NULL
);


--
-- Name: migrations_id_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

CREATE SEQUENCE countersign.migrations_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: migrations_id_seq; Type: SEQUENCE OWNED BY; Schema: countersign; Owner: -
--

ALTER SEQUENCE countersign.migrations_id_seq OWNED BY countersign.migrations.id;


--
-- Name: requests; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.requests (
    actor text NOT NULL,
    key text NOT NULL,
    fingerprint bytea NOT NULL,
    outcome jsonb NOT NULL,
    awaits_verdict_of text,
    fleeting boolean NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: routines; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.routines (
    id text NOT NULL,
    job jsonb NOT NULL,
    cron text,
    every text,
    time_zone text NOT NULL,
    paused boolean NOT NULL,
    import_id text,
    metadata jsonb NOT NULL,
    occurrences integer DEFAULT 0 NOT NULL,
    revision integer DEFAULT 1 NOT NULL,
    scheduled_revision integer DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone,
    CONSTRAINT has_one_timing CHECK (((cron IS NULL) <> (every IS NULL)))
);


--
-- Name: tasks_position_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

ALTER TABLE countersign.tasks ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME countersign.tasks_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: tokens; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.tokens (
    id bigint NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    sha256 bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone,
    CONSTRAINT known_role CHECK ((role = ANY (ARRAY['agent'::text, 'author'::text, 'operator'::text])))
);


--
-- Name: tokens_id_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

ALTER TABLE countersign.tokens ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME countersign.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: verifications_id_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

ALTER TABLE countersign.verifications ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME countersign.verifications_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: stock; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.stock (
    item integer
);


--
-- Name: migrations id; Type: DEFAULT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.migrations ALTER COLUMN id SET DEFAULT nextval('countersign.migrations_id_seq'::regclass);


--
-- Data for Name: alert_channels; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.alert_channels (name, not_before) FROM stdin;
webhook	2026-12-25 16:38:13.002669+00
slack	2026-12-25 16:38:13.002669+00
\.


--
-- Data for Name: alerts; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.alerts (id, message_id, channel, escalation_id, type, at, failures, last_error, due_at, delivered_at) FROM stdin;
1	16ecb1d3-1400-4cfd-9d9c-f79144af7110	webhook	1	escalation.opened	2026-12-25 16:38:15.579387+00	0	\N	2026-12-25 16:38:15.579387+00	\N
2	b869362b-108f-4af7-a802-db1c288d3470	slack	1	escalation.opened	2026-12-25 16:38:15.579387+00	0	\N	2026-12-25 16:38:15.579387+00	\N
3	654da0ba-9732-4cc9-8afe-aa97ac902cbd	webhook	2	escalation.opened	2026-12-25 16:38:15.966052+00	0	\N	2026-12-25 16:38:15.966052+00	\N
4	84fa3e70-5556-44f4-9613-3d41831de500	slack	2	escalation.opened	2026-12-25 16:38:15.966052+00	0	\N	2026-12-25 16:38:15.966052+00	\N
5	c974693e-a0e6-4a77-9c6f-9b78b65fd3fa	webhook	3	escalation.opened	2026-12-25 16:38:16.206935+00	0	\N	2026-12-25 16:38:16.206935+00	\N
6	b8406562-398f-4755-8aee-557643463330	slack	3	escalation.opened	2026-12-25 16:38:16.206935+00	0	\N	2026-12-25 16:38:16.206935+00	\N
\.


--
-- Data for Name: audits; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.audits (id, at, score, dimensions) FROM stdin;
1	2026-12-25 16:38:17.659079+00	6.9	{"criteria": 5.5, "routines": null, "first_try": 3.3, "ownership": 6, "correction": 10, "surveillance": 10, "verification": 6.6}
\.


--
-- Data for Name: dependency_lock; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.dependency_lock  FROM stdin;
\.


--
-- Data for Name: escalations; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.escalations (id, task_id, subject, reason, detail, opened_at, acknowledged_at, acknowledged_by, closed_at, closed_by, resolution) FROM stdin;
1	0.1.0-reviewed	\N	needs_review	Attempt 1 waits for an operator's approval.	2026-12-25 16:38:15.579387+00	\N	\N	\N	\N	\N
2	0.1.0-fail	\N	failed	The agent gave up: For the record.	2026-12-25 16:38:15.966052+00	\N	\N	\N	\N	\N
3	0.1.0-block	\N	blocked	The agent is blocked: For the record.	2026-12-25 16:38:16.206935+00	\N	\N	\N	\N	\N
\.


--
-- Data for Name: events; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.events (id, task_id, at, type, actor, from_state, to_state, summary, data) FROM stdin;
1	0.1.0-verified	2026-12-25 16:38:14.469593+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.1.0-verified", "lease": "1h", "title": "Größe: verified", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
2	0.1.0-verified	2026-12-25 16:38:14.777365+00	claimed	ada	pending	in_progress	Claimed by ada	{}
3	0.1.0-verified	2026-12-25 16:38:14.777391+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
4	0.1.0-verified	2026-12-25 16:38:14.777396+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
5	0.1.0-verified	2026-12-25 16:38:14.877807+00	verdict	\N	pending_review	verified	PASS: 2 checks passed	{"attempt": 1, "verdict": "PASS", "feedback": []}
6	0.1.0-correcting	2026-12-25 16:38:14.926223+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.1.0-correcting", "lease": "1h", "title": "Größe: correcting", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
7	0.1.0-correcting	2026-12-25 16:38:15.02644+00	claimed	ada	pending	in_progress	Claimed by ada	{}
8	0.1.0-correcting	2026-12-25 16:38:15.026506+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
9	0.1.0-correcting	2026-12-25 16:38:15.026513+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
10	0.1.0-correcting	2026-12-25 16:38:15.099853+00	verdict	\N	pending_review	correcting	PARTIAL: result_contains #2: expected a result with "beta", observed no match in "alpha"	{"attempt": 1, "verdict": "PARTIAL", "feedback": [{"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}]}
11	0.1.0-rejected	2026-12-25 16:38:15.137822+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.1.0-rejected", "lease": "1h", "title": "Größe: rejected", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
12	0.1.0-rejected	2026-12-25 16:38:15.252734+00	claimed	ada	pending	in_progress	Claimed by ada	{}
13	0.1.0-rejected	2026-12-25 16:38:15.252797+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
14	0.1.0-rejected	2026-12-25 16:38:15.252804+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
15	0.1.0-rejected.fix-1	2026-12-25 16:38:15.341375+00	created	\N	\N	pending	Created to correct 0.1.0-rejected	{"corrects": "0.1.0-rejected", "feedback": [{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}]}
16	0.1.0-rejected	2026-12-25 16:38:15.344418+00	verdict	\N	pending_review	rejected	FAIL: result_contains #1: expected a result with "alpha", observed no match in "nothing"; result_contains #2: expected a result with "beta", observed no match in "nothing"	{"attempt": 1, "verdict": "FAIL", "feedback": [{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}]}
17	0.1.0-rejected	2026-12-25 16:38:15.344445+00	correction_created	\N	rejected	rejected	Correction task 0.1.0-rejected.fix-1 created	{"task_id": "0.1.0-rejected.fix-1"}
18	0.1.0-reviewed	2026-12-25 16:38:15.390697+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.1.0-reviewed", "lease": "1h", "title": "Größe: reviewed", "criteria": [{"type": "human_review"}], "depends_on": [], "max_attempts": 3}}
19	0.1.0-reviewed	2026-12-25 16:38:15.516863+00	claimed	ada	pending	in_progress	Claimed by ada	{}
20	0.1.0-reviewed	2026-12-25 16:38:15.516898+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
21	0.1.0-reviewed	2026-12-25 16:38:15.516906+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
22	0.1.0-reviewed	2026-12-25 16:38:15.583825+00	approval_requested	\N	pending_review	pending_review	Nothing failed; the rest waits for an operator	{"attempt": 1}
23	0.1.0-reviewed	2026-12-25 16:38:15.583865+00	escalated	\N	pending_review	pending_review	Escalated as needs_review	{"detail": "Attempt 1 waits for an operator's approval.", "reason": "needs_review"}
24	0.1.0-waiting	2026-12-25 16:38:15.613035+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.1.0-waiting", "lease": "1h", "title": "Größe: waiting", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": ["0.1.0-correcting"], "max_attempts": 3}}
25	0.1.0-cancelled	2026-12-25 16:38:15.669569+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.1.0-cancelled", "lease": "1h", "title": "Größe: cancelled", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
26	0.1.0-cancelled	2026-12-25 16:38:15.774315+00	cancelled	operator	pending	cancelled	Cancelled by operator: For the record.	{"reason": "For the record."}
27	0.1.0-fail	2026-12-25 16:38:15.813255+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.1.0-fail", "lease": "1h", "title": "Größe: fail", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
28	0.1.0-fail	2026-12-25 16:38:15.899413+00	claimed	ada	pending	in_progress	Claimed by ada	{}
29	0.1.0-fail	2026-12-25 16:38:15.976418+00	failed	ada	in_progress	failed	ada gave up: For the record.	{"reason": "For the record."}
30	0.1.0-fail	2026-12-25 16:38:15.976453+00	escalated	\N	failed	failed	Escalated as failed	{"detail": "The agent gave up: For the record.", "reason": "failed"}
31	0.1.0-block	2026-12-25 16:38:16.035695+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.1.0-block", "lease": "1h", "title": "Größe: block", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
32	0.1.0-block	2026-12-25 16:38:16.130992+00	claimed	ada	pending	in_progress	Claimed by ada	{}
33	0.1.0-block	2026-12-25 16:38:16.217778+00	blocked	ada	in_progress	pending	ada is blocked: For the record.	{"reason": "For the record."}
34	0.1.0-block	2026-12-25 16:38:16.217814+00	escalated	\N	pending	pending	Escalated as blocked	{"detail": "The agent is blocked: For the record.", "reason": "blocked"}
35	0.1.0-held	2026-12-25 16:38:16.276132+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.1.0-held", "lease": "1h", "title": "Größe: held", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
36	0.1.0-held	2026-12-25 16:38:16.363864+00	claimed	ada	pending	in_progress	Claimed by ada	{}
37	0.1.0-routine.run-1	2026-12-25 16:38:16.526286+00	created	\N	\N	pending	Created by the routine 0.1.0-routine	{"spec": {"lease": "1h", "title": "Yearly", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
38	sweep-6322aa33-dd6b.fail	2026-12-25 16:38:16.908306+00	created	\N	\N	pending	Created by surveillance	{"spec": {"agent": "surveillance", "lease": "1h", "title": "A canary that must fail", "criteria": [{"type": "result_contains", "pattern": "the canary sings"}, {"type": "no_error"}, {"max": 3, "min": 3, "type": "sql_count", "query": "select 1 + 1"}], "depends_on": [], "max_attempts": 1}}
39	sweep-6322aa33-dd6b.pass	2026-12-25 16:38:16.932848+00	created	\N	\N	pending	Created by surveillance	{"spec": {"agent": "surveillance", "lease": "1h", "title": "A canary that must pass", "criteria": [{"type": "result_contains", "pattern": "the canary sings"}, {"type": "no_error"}, {"max": 2, "min": 2, "type": "sql_count", "query": "select 1 + 1"}], "depends_on": [], "max_attempts": 1}}
40	sweep-6322aa33-dd6b.pass	2026-12-25 16:38:17.116605+00	claimed	surveillance	pending	in_progress	Claimed by surveillance	{}
41	sweep-6322aa33-dd6b.pass	2026-12-25 16:38:17.116635+00	submitted	surveillance	in_progress	done	surveillance says done (attempt 1)	{"attempt": 1}
42	sweep-6322aa33-dd6b.pass	2026-12-25 16:38:17.116641+00	review_started	surveillance	done	pending_review	Under review	{"attempt": 1}
43	sweep-6322aa33-dd6b.fail	2026-12-25 16:38:17.13641+00	claimed	surveillance	pending	in_progress	Claimed by surveillance	{}
44	sweep-6322aa33-dd6b.fail	2026-12-25 16:38:17.136454+00	submitted	surveillance	in_progress	done	surveillance says done (attempt 1)	{"attempt": 1}
45	sweep-6322aa33-dd6b.fail	2026-12-25 16:38:17.136464+00	review_started	surveillance	done	pending_review	Under review	{"attempt": 1}
46	sweep-6322aa33-dd6b.pass	2026-12-25 16:38:17.291411+00	verdict	\N	pending_review	verified	PASS: 3 checks passed	{"attempt": 1, "verdict": "PASS", "feedback": []}
47	sweep-6322aa33-dd6b.fail	2026-12-25 16:38:17.291703+00	verdict	\N	pending_review	rejected	FAIL: result_contains #1: expected a result with "the canary sings", observed no match in "Error: all done"; no_error #2: expected a result without an error line or stack trace, observed "Error: all done"; sql_count #3: expected exactly 3, observed 2	{"attempt": 1, "verdict": "FAIL", "feedback": [{"name": "result_contains #1", "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\""}, {"name": "no_error #2", "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\""}, {"name": "sql_count #3", "expected": "exactly 3", "observed": "2"}]}
48	sweep-6322aa33-dd6b	2026-12-25 16:38:17.365421+00	created	\N	\N	pending	Created by surveillance	{"spec": {"agent": "surveillance", "lease": "1h", "title": "Leave nothing stuck", "criteria": [{"max": 1, "min": 1, "name": "its report is stored", "type": "sql_count", "query": "select count(*) from countersign.sweeps where id = {{task_id}} and report is not null", "source": "@ledger", "critical": true}, {"max": 2, "min": 2, "name": "both canaries got their verdicts", "type": "sql_count", "query": "select count(*) from countersign.tasks\\n     where (id, state) in (({{task_id}} || '.pass', 'verified'), ({{task_id}} || '.fail', 'rejected'))", "source": "@ledger", "critical": true}, {"max": 0, "min": 0, "name": "no idle task is left unescalated", "type": "sql_count", "query": "select count(*) from countersign.sweeps s, countersign.tasks t\\n     where s.id = {{task_id}} and t.position <= s.last_position and t.updated_at < s.started_at and not t.hidden\\n       and t.state in ('pending', 'correcting', 'pending_review') and t.idle_since < s.idle_before\\n       and not exists (\\n         select from countersign.escalations e\\n         where e.task_id = t.id and coalesce(e.closed_at, 'infinity') > s.idle_before)\\n       and not exists (\\n         select from unnest(t.depends_on) needed where not exists (\\n           select from countersign.tasks named join countersign.tasks fix using (root_id)\\n           where named.id = needed and fix.state = 'verified' and fix.updated_at < s.idle_before))", "source": "@ledger", "critical": true}], "depends_on": [], "max_attempts": 1}}
49	sweep-6322aa33-dd6b	2026-12-25 16:38:17.468296+00	claimed	surveillance	pending	in_progress	Claimed by surveillance	{}
50	sweep-6322aa33-dd6b	2026-12-25 16:38:17.468372+00	submitted	surveillance	in_progress	done	surveillance says done (attempt 1)	{"attempt": 1}
51	sweep-6322aa33-dd6b	2026-12-25 16:38:17.468383+00	review_started	surveillance	done	pending_review	Under review	{"attempt": 1}
52	sweep-6322aa33-dd6b	2026-12-25 16:38:17.613164+00	verdict	\N	pending_review	verified	PASS: 3 checks passed	{"attempt": 1, "verdict": "PASS", "feedback": []}
\.


--
-- Data for Name: inbox; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.inbox (id, task_id, agent, result, at) FROM stdin;
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.migrations (id, name, run_on) FROM stdin;
1	0001_tasks	2026-12-25 16:38:13.002669
2	0002_guards	2026-12-25 16:38:13.002669
3	0003_requests	2026-12-25 16:38:13.002669
4	0004_views	2026-12-25 16:38:13.002669
5	0005_complete_task	2026-12-25 16:38:13.002669
6	0006_surveillance	2026-12-25 16:38:13.002669
7	0007_alerts	2026-12-25 16:38:13.002669
\.


--
-- Data for Name: requests; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.requests (actor, key, fingerprint, outcome, awaits_verdict_of, fleeting, at) FROM stdin;
operator	api:daf3c26e-ae50-44df-8342-69d7967f88cb	\\x8855d2dd3c0877d1e2e094a853be310a48d1bcc6145fd4de99dded2f9ea7c27e	{"answer": {"task": {"id": "0.1.0-verified", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: verified", "hidden": false, "review": null, "root_id": "0.1.0-verified", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:14.454Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:14.454Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:14.454Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:14.455072+00
ada	api:saved	\\x04c505c69b4e7e6967ac40e91ca117c9b6feeae394b639b23a4ef9d14868a110	{"answer": {"id": "0.1.0-verified", "claim": {"id": "f13ec33d-a16d-4bec-9777-37a2f2809bc8", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:14.739Z"}, "lease": "1h", "state": "verified", "title": "Größe: verified", "hidden": false, "review": null, "root_id": "0.1.0-verified", "assignee": null, "attempts": 1, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 3, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:14.454Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:14.843Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:14.454Z", "updated_at": "2026-12-25T16:38:14.843Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": {"at": "2026-12-25T16:38:14.843Z", "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha beta\\""}, {"name": "result_contains #2", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"beta\\"", "observed": "\\"alpha beta\\""}], "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "decided_by": null, "criteria_revision": 1}, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:14.768676+00
operator	api:72b364ef-3959-4465-bf64-fbd2fdbe5cc9	\\xa097c69bcecb8b6b0e74d53fc0dc6eb9919721ae0178c53d8be52d25ee6890e9	{"answer": {"task": {"id": "0.1.0-correcting", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: correcting", "hidden": false, "review": null, "root_id": "0.1.0-correcting", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:14.918Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:14.918Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:14.918Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:14.919148+00
operator	api:69f434f2-04ee-4f05-a2b0-3c041f63bdd3	\\xad22a22f296c573ee30b81e430cdbb2597c2487550582fec879583612db7d5f5	{"answer": {"task": {"id": "0.1.0-reviewed", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: reviewed", "hidden": false, "review": null, "root_id": "0.1.0-reviewed", "assignee": null, "attempts": 0, "criteria": [{"type": "human_review"}], "feedback": [], "metadata": {}, "revision": 1, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:15.385Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:15.385Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:15.385Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:15.386091+00
operator	api:908180aa-b774-4c6f-88ad-f3cfd3f05543	\\x6fe1fc067de0c6d01d26e3ea893817df632aa095aa033a5797e450d1dc0737f0	{"answer": {"task": {"id": "0.1.0-waiting", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: waiting", "hidden": false, "review": null, "root_id": "0.1.0-waiting", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:15.608Z", "depends_on": ["0.1.0-correcting"], "fix_number": 0, "idle_since": "2026-12-25T16:38:15.608Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:15.608Z", "description": null, "stop_reason": null, "waiting_for": ["0.1.0-correcting"], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:15.609145+00
operator	api:7621bd34-7acd-427c-82a9-91ec57b577da	\\xcc9e5cb93c26fdd8e09be53124418cd60eef99038851e74b1f5aaac693397289	{"answer": {"task": {"id": "0.1.0-cancelled", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: cancelled", "hidden": false, "review": null, "root_id": "0.1.0-cancelled", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:15.664Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:15.664Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:15.664Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:15.664749+00
ada	api:84365fec-dfdd-4ef0-9bf8-fd1cd221997f	\\xfd084985e4c1c1fee1b2596469838df6c3761290c769cc0965e7b8d9ed84b24e	{"answer": {"id": "0.1.0-correcting", "claim": {"id": "15eab7bd-72ba-44bc-aa55-1d51f32d6bbd", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2026-12-25T17:38:15.072Z", "held_since": "2026-12-25T16:38:15.072Z"}, "lease": "1h", "state": "correcting", "title": "Größe: correcting", "hidden": false, "review": null, "root_id": "0.1.0-correcting", "assignee": null, "attempts": 1, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [{"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}], "metadata": {}, "revision": 3, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:14.918Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:15.072Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:14.918Z", "updated_at": "2026-12-25T16:38:15.072Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": {"at": "2026-12-25T16:38:15.072Z", "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha\\""}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}], "reason": null, "attempt": 1, "verdict": "PARTIAL", "imported": false, "decided_by": null, "criteria_revision": 1}, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:15.018481+00
operator	api:2918af53-2a5c-4fd2-936e-3e9a13e9c6a5	\\xa6338c4b06b916cd2ac7edf1ceb12245be21671491c41b6836ee27f87525c39b	{"answer": {"task": {"id": "0.1.0-rejected", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: rejected", "hidden": false, "review": null, "root_id": "0.1.0-rejected", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:15.130Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:15.130Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:15.130Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:15.131061+00
ada	api:fe90f436-cf4c-469b-8cff-86c66bc1a849	\\x52fb6def3dc387b4483c0f9810ac0b0d6b905ce8b0a455364eb283a7f56620ad	{"answer": {"id": "0.1.0-rejected", "claim": {"id": "e2d6d649-3b47-4473-91cf-7f56b72e9348", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:15.213Z"}, "lease": "1h", "state": "rejected", "title": "Größe: rejected", "hidden": false, "review": null, "root_id": "0.1.0-rejected", "assignee": null, "attempts": 1, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}], "metadata": {}, "revision": 3, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:15.130Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:15.304Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:15.130Z", "updated_at": "2026-12-25T16:38:15.304Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": {"at": "2026-12-25T16:38:15.304Z", "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}], "reason": null, "attempt": 1, "verdict": "FAIL", "imported": false, "decided_by": null, "criteria_revision": 1}, "criteria_revision": 1, "correction_task_id": "0.1.0-rejected.fix-1"}}	\N	f	2026-12-25 16:38:15.239372+00
ada	api:c7fe94a7-fbf9-4c6f-9ea6-4c5425fda459	\\x633ea9deb3bc9782c970e97c0721294e945b670ee3033f8b7310dc09a3d073b9	{"answer": {"id": "0.1.0-reviewed", "claim": {"id": "48e17b87-8e66-4ef3-8e19-0922e32f1b73", "agent": "ada", "ended": false, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:15.493Z"}, "lease": "1h", "state": "pending_review", "title": "Größe: reviewed", "hidden": false, "review": {"round": 2, "due_at": null, "errors": 0}, "root_id": "0.1.0-reviewed", "assignee": null, "attempts": 1, "criteria": [{"type": "human_review"}], "feedback": [], "metadata": {}, "revision": 3, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:15.385Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:15.493Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:15.385Z", "updated_at": "2026-12-25T16:38:15.558Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": {"at": "2026-12-25T16:38:15.558Z", "checks": [{"name": "human_review #1", "type": "human_review", "status": "skipped", "critical": false, "expected": "an operator's approval", "observed": "waits for an operator"}], "reason": null, "attempt": 1, "verdict": null, "imported": false, "decided_by": null, "criteria_revision": 1}, "criteria_revision": 1, "correction_task_id": null}}	0.1.0-reviewed	f	2026-12-25 16:38:15.509074+00
operator	api:7dc5430b-aece-4551-8f9f-b23b5c328c36	\\xcbc90cf8d187edaf463dfdc4be187e8d53ea469903e937c9173fd55d881d529e	{"answer": {"id": "0.1.0-cancelled", "claim": null, "lease": "1h", "state": "cancelled", "title": "Größe: cancelled", "hidden": false, "review": null, "root_id": "0.1.0-cancelled", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 2, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:15.664Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:15.664Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:15.749Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:15.767921+00
operator	api:3a4b69c6-f7fc-4b28-b21e-b47b014e9c8c	\\x91cb6589d382537b22eeb0c80fcf46ac353608c15d94c70199176f2ae42809ae	{"answer": {"task": {"id": "0.1.0-fail", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: fail", "hidden": false, "review": null, "root_id": "0.1.0-fail", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:15.810Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:15.810Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:15.810Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:15.81025+00
ada	api:7b334cc5-6008-4644-8aba-cc318b3f2785	\\x9ab860167998214209f273245def2f1885522f025a7d0b3a4099601b247a145f	{"answer": {"id": "0.1.0-fail", "claim": {"id": "9956996f-c34f-4dee-89d9-dc2cb0dbf275", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2026-12-25T17:38:15.878Z", "held_since": "2026-12-25T16:38:15.878Z"}, "lease": "1h", "state": "in_progress", "title": "Größe: fail", "hidden": false, "review": null, "root_id": "0.1.0-fail", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 2, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:15.810Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:15.878Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:15.878Z", "updated_at": "2026-12-25T16:38:15.878Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:15.894653+00
ada	api:3b37ae2f-3bd5-4efc-b75a-4efb14ad08da	\\xbc4d9ecf0ca325f2f7bb8cfe06ae5ff360a94d20107bb2215c4dad8c77bdd164	{"answer": {"id": "0.1.0-fail", "claim": {"id": "9956996f-c34f-4dee-89d9-dc2cb0dbf275", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:15.878Z"}, "lease": "1h", "state": "failed", "title": "Größe: fail", "hidden": false, "review": null, "root_id": "0.1.0-fail", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 3, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:15.810Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:15.878Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:15.878Z", "updated_at": "2026-12-25T16:38:15.948Z", "description": null, "stop_reason": "For the record.", "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:15.966052+00
operator	api:ca0246d0-a966-4df1-8edb-aae04decafed	\\xe44f5879015df7c261087cce23774f7ac78d6ac743a50f5bbd90a47e0f672d0d	{"answer": {"task": {"id": "0.1.0-block", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: block", "hidden": false, "review": null, "root_id": "0.1.0-block", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:16.028Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:16.028Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:16.028Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:16.028912+00
ada	api:55f8b639-bb98-43a3-af83-f108cfe4a153	\\x1a53021f2b5ead13fdd346e688f01c3f72fbf1f50f67fbe5a50fa362a7e07c53	{"answer": {"id": "0.1.0-block", "claim": {"id": "9b525b0d-0748-49db-82f9-6101f556d59a", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2026-12-25T17:38:16.105Z", "held_since": "2026-12-25T16:38:16.105Z"}, "lease": "1h", "state": "in_progress", "title": "Größe: block", "hidden": false, "review": null, "root_id": "0.1.0-block", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 2, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:16.028Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:16.105Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:16.105Z", "updated_at": "2026-12-25T16:38:16.105Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:16.125109+00
ada	api:a72fd99a-e13c-4a6b-986b-ea68b4deb91f	\\xd8e318c46b20a57c31040b3c99a7b55ed24da3d34d2121384616e2c5e7b5af53	{"answer": {"id": "0.1.0-block", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: block", "hidden": false, "review": null, "root_id": "0.1.0-block", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 3, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:16.028Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:16.189Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:16.105Z", "updated_at": "2026-12-25T16:38:16.189Z", "description": null, "stop_reason": "For the record.", "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:16.206935+00
operator	api:e6d8373f-e43e-48ba-9208-d643f153ccc2	\\xccae2e894996a69195edf65054b3177d1a890c01ae91768f5f9725d311454c84	{"answer": {"task": {"id": "0.1.0-held", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: held", "hidden": false, "review": null, "root_id": "0.1.0-held", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:16.271Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:16.271Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:16.271Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:16.27227+00
ada	api:36bd7d16-d4fa-4929-ab0e-82af0ca14d7a	\\x10932a40b79a08d3af1fa9874ff3837b53a09c9b336a7c32dde262a9f97e9846	{"answer": {"id": "0.1.0-held", "claim": {"id": "799f66f4-7e81-4238-8f83-d5c9726078ff", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2026-12-25T17:38:16.339Z", "held_since": "2026-12-25T16:38:16.339Z"}, "lease": "1h", "state": "in_progress", "title": "Größe: held", "hidden": false, "review": null, "root_id": "0.1.0-held", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 2, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:16.271Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:16.339Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:16.339Z", "updated_at": "2026-12-25T16:38:16.339Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:16.358814+00
operator	api:e6ec8820-cd6c-4872-9452-8a7222dde9e3	\\x4f1f29469fd848108a55adb364aa67bd21034f687f7600e1363d4a84af5d545d	{"answer": {"created": true, "routine": {"id": "0.1.0-routine", "cron": "@yearly", "agent": null, "every": null, "lease": "1h", "title": "Yearly", "missed": 0, "paused": true, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "imported": false, "metadata": {}, "warnings": [], "time_zone": "UTC", "workspace": null, "created_at": "2026-12-25T16:38:16.403Z", "depends_on": [], "description": null, "occurrences": 0, "max_attempts": 3, "current_state": null, "current_task_id": null}}}	\N	f	2026-12-25 16:38:16.40312+00
(countersign)	routine:0.1.0-routine-by-hand-b801223048db705d1421ebde43a8cd7e	\\x28ecf00b963362accbb1f7f58942052492c385e7237ee8937c32a89194e17da3	{"answer": "0.1.0-routine.run-1"}	\N	f	2026-12-25 16:38:16.514992+00
operator	api:1e001c03-b1f2-4567-b6da-f55c5d8dd533	\\xfe57a4607780ec18c42b7aa335a79c45dacc2d1d41bdd1b890853d007d3d35ca	{"answer": {"id": "0.1.0-routine.run-1", "agent": null, "lease": "1h", "state": "pending", "title": "Yearly", "holder": null, "root_id": "0.1.0-routine.run-1", "assignee": null, "attempts": 0, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "imported": false, "metadata": {}, "workspace": null, "created_at": "2026-12-25T16:38:16.523Z", "depends_on": [], "routine_id": "0.1.0-routine", "started_at": null, "updated_at": "2026-12-25T16:38:16.523Z", "description": null, "stop_reason": null, "waiting_for": [], "max_attempts": 3, "verification": null, "workflow_url": "http://127.0.0.1:45943/namespaces/default/workflows/task%3A0.1.0-routine.run-1", "attempts_left": 3, "lease_expires_at": null, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:16.668355+00
surveillance	api:sweep-6322aa33-dd6b.pass	\\x886bcc35103f8d529891ece443efd5020dead18179ed182065f525422eb6ff28	{"answer": {"id": "sweep-6322aa33-dd6b.pass", "claim": {"id": "b2c359d7-8c26-446d-8876-9424d7c16033", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:17.062Z"}, "lease": "1h", "state": "verified", "title": "A canary that must pass", "hidden": true, "review": null, "root_id": "sweep-6322aa33-dd6b.pass", "assignee": "surveillance", "attempts": 1, "criteria": [{"type": "result_contains", "pattern": "the canary sings"}, {"type": "no_error"}, {"max": 2, "min": 2, "type": "sql_count", "query": "select 1 + 1"}], "feedback": [], "metadata": {}, "revision": 3, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:16.901Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:17.242Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:16.901Z", "updated_at": "2026-12-25T16:38:17.242Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["surveillance"], "ended_leases": 0, "max_attempts": 1, "verification": {"at": "2026-12-25T16:38:17.242Z", "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "\\"The canary sings.\\""}, {"name": "no_error #2", "type": "no_error", "status": "pass", "critical": false, "expected": "a result without an error line or stack trace", "observed": "none"}, {"name": "sql_count #3", "type": "sql_count", "status": "pass", "critical": false, "expected": "exactly 2", "observed": "2"}], "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "decided_by": null, "criteria_revision": 1}, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:17.104996+00
surveillance	api:sweep-6322aa33-dd6b.fail	\\x66f2bdc0100a16310d323b81a3f0d0adc1c56cf90c8f68a52defca62949a94ab	{"answer": {"id": "sweep-6322aa33-dd6b.fail", "claim": {"id": "c3d3c726-54da-4489-932d-2f3854b30f74", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:17.067Z"}, "lease": "1h", "state": "rejected", "title": "A canary that must fail", "hidden": true, "review": null, "root_id": "sweep-6322aa33-dd6b.fail", "assignee": "surveillance", "attempts": 1, "criteria": [{"type": "result_contains", "pattern": "the canary sings"}, {"type": "no_error"}, {"max": 3, "min": 3, "type": "sql_count", "query": "select 1 + 1"}], "feedback": [{"name": "result_contains #1", "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\""}, {"name": "no_error #2", "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\""}, {"name": "sql_count #3", "expected": "exactly 3", "observed": "2"}], "metadata": {}, "revision": 3, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:16.902Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:17.248Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:16.902Z", "updated_at": "2026-12-25T16:38:17.248Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["surveillance"], "ended_leases": 0, "max_attempts": 1, "verification": {"at": "2026-12-25T16:38:17.248Z", "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\""}, {"name": "no_error #2", "type": "no_error", "status": "fail", "critical": false, "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\""}, {"name": "sql_count #3", "type": "sql_count", "status": "fail", "critical": false, "expected": "exactly 3", "observed": "2"}], "reason": null, "attempt": 1, "verdict": "FAIL", "imported": false, "decided_by": null, "criteria_revision": 1}, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:17.106596+00
surveillance	api:sweep-6322aa33-dd6b	\\x5cf97c25ce3f299fdc488cfb6637e32092d3b97b1da7a0cd37792a7f0fa000c8	{"answer": {"id": "sweep-6322aa33-dd6b", "claim": {"id": "b67ed16c-8b35-4277-bc73-c91177284430", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:17.438Z"}, "lease": "1h", "state": "verified", "title": "Leave nothing stuck", "hidden": true, "review": null, "root_id": "sweep-6322aa33-dd6b", "assignee": "surveillance", "attempts": 1, "criteria": [{"max": 1, "min": 1, "name": "its report is stored", "type": "sql_count", "query": "select count(*) from countersign.sweeps where id = {{task_id}} and report is not null", "source": "@ledger", "critical": true}, {"max": 2, "min": 2, "name": "both canaries got their verdicts", "type": "sql_count", "query": "select count(*) from countersign.tasks\\n     where (id, state) in (({{task_id}} || '.pass', 'verified'), ({{task_id}} || '.fail', 'rejected'))", "source": "@ledger", "critical": true}, {"max": 0, "min": 0, "name": "no idle task is left unescalated", "type": "sql_count", "query": "select count(*) from countersign.sweeps s, countersign.tasks t\\n     where s.id = {{task_id}} and t.position <= s.last_position and t.updated_at < s.started_at and not t.hidden\\n       and t.state in ('pending', 'correcting', 'pending_review') and t.idle_since < s.idle_before\\n       and not exists (\\n         select from countersign.escalations e\\n         where e.task_id = t.id and coalesce(e.closed_at, 'infinity') > s.idle_before)\\n       and not exists (\\n         select from unnest(t.depends_on) needed where not exists (\\n           select from countersign.tasks named join countersign.tasks fix using (root_id)\\n           where named.id = needed and fix.state = 'verified' and fix.updated_at < s.idle_before))", "source": "@ledger", "critical": true}], "feedback": [], "metadata": {}, "revision": 3, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:17.362Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:17.584Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:17.362Z", "updated_at": "2026-12-25T16:38:17.584Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["surveillance"], "ended_leases": 0, "max_attempts": 1, "verification": {"at": "2026-12-25T16:38:17.584Z", "checks": [{"name": "its report is stored", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 1", "observed": "1"}, {"name": "both canaries got their verdicts", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 2", "observed": "2"}, {"name": "no idle task is left unescalated", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 0", "observed": "0"}], "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "decided_by": null, "criteria_revision": 1}, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:17.455244+00
operator	api:66e51f88-d5a3-42ac-aed1-fe1ce6fb8ca0	\\x6169719825eaac5d7e7cfe89afd305d836acb7a5ace242c3b16907c3f1192e02	{"answer": {"id": "sweep-6322aa33-dd6b", "errors": {"ids": [], "count": 0}, "canaries": [{"ok": true, "task_id": "sweep-6322aa33-dd6b.pass", "expected": "verified", "observed": "verified"}, {"ok": true, "task_id": "sweep-6322aa33-dd6b.fail", "expected": "rejected", "observed": "rejected"}], "examined": 7, "verified": true, "escalated": {"ids": [], "count": 0}, "rechecked": {"ids": [], "count": 0}, "restarted": {"ids": [], "count": 0}, "started_at": "2026-12-25T16:38:16.729Z", "finished_at": "2026-12-25T16:38:17.359Z", "verification": {"checks": [{"name": "its report is stored", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 1", "observed": "1"}, {"name": "both canaries got their verdicts", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 2", "observed": "2"}, {"name": "no idle task is left unescalated", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 0", "observed": "0"}], "verdict": "PASS"}, "routines_restored": {"ids": [], "count": 0}}}	\N	f	2026-12-25 16:38:17.70938+00
\.


--
-- Data for Name: routines; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.routines (id, job, cron, every, time_zone, paused, import_id, metadata, occurrences, revision, scheduled_revision, created_at, changed_at, deleted_at) FROM stdin;
0.1.0-routine	{"lease": "1h", "title": "Yearly", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}	@yearly	\N	UTC	t	\N	{}	1	1	1	2026-12-25 16:38:16.40312+00	2026-12-25 16:38:16.40312+00	\N
\.


--
-- Data for Name: submissions; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.submissions (task_id, attempt, agent, result, at) FROM stdin;
0.1.0-verified	1	ada	alpha beta	2026-12-25 16:38:14.739+00
0.1.0-correcting	1	ada	alpha	2026-12-25 16:38:14.993+00
0.1.0-rejected	1	ada	nothing	2026-12-25 16:38:15.213+00
0.1.0-reviewed	1	ada	See it.	2026-12-25 16:38:15.493+00
sweep-6322aa33-dd6b.pass	1	surveillance	The canary sings.	2026-12-25 16:38:17.062+00
sweep-6322aa33-dd6b.fail	1	surveillance	Error: all done	2026-12-25 16:38:17.067+00
sweep-6322aa33-dd6b	1	surveillance	Examined 7 open tasks.	2026-12-25 16:38:17.438+00
\.


--
-- Data for Name: surveillance; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.surveillance (only_row, cron, late_at) FROM stdin;
t	0 */6 * * *	2026-12-25 18:15:00+00
\.


--
-- Data for Name: sweeps; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.sweeps (id, started_at, idle_before, last_position, report, finished_at) FROM stdin;
sweep-6322aa33-dd6b	2026-12-25 16:38:16.729+00	2026-12-25 10:38:16.729+00	11	{"id": "sweep-6322aa33-dd6b", "errors": {"ids": [], "count": 0}, "canaries": [{"ok": true, "task_id": "sweep-6322aa33-dd6b.pass", "expected": "verified", "observed": "verified"}, {"ok": true, "task_id": "sweep-6322aa33-dd6b.fail", "expected": "rejected", "observed": "rejected"}], "examined": 7, "escalated": {"ids": [], "count": 0}, "rechecked": {"ids": [], "count": 0}, "restarted": {"ids": [], "count": 0}, "started_at": "2026-12-25T16:38:16.729Z", "finished_at": "2026-12-25T16:38:17.359Z", "routines_restored": {"ids": [], "count": 0}}	2026-12-25 16:38:17.626557+00
\.


--
-- Data for Name: tasks; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.tasks (id, "position", revision, state, title, description, assignee, workspace, lease, criteria, criteria_revision, depends_on, attempts, max_attempts, claim, ended_leases, contributors, stop_reason, review, verification, feedback, root_id, fix_number, correction_task_id, routine_id, occurrence, import_id, metadata, hidden, idle_since, neglected, created_at, updated_at, started_at) FROM stdin;
0.1.0-verified	1	3	verified	Größe: verified	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	1	3	{"id": "f13ec33d-a16d-4bec-9777-37a2f2809bc8", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:14.739Z"}	0	{ada}	\N	\N	{"at": "2026-12-25T16:38:14.843Z", "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha beta\\""}, {"name": "result_contains #2", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"beta\\"", "observed": "\\"alpha beta\\""}], "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "decided_by": null, "criteria_revision": 1}	[]	0.1.0-verified	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:14.843+00	f	2026-12-25 16:38:14.454+00	2026-12-25 16:38:14.843+00	2026-12-25 16:38:14.454+00
0.1.0-correcting	2	3	correcting	Größe: correcting	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	1	3	{"id": "15eab7bd-72ba-44bc-aa55-1d51f32d6bbd", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2026-12-25T17:38:15.072Z", "held_since": "2026-12-25T16:38:15.072Z"}	0	{ada}	\N	\N	{"at": "2026-12-25T16:38:15.072Z", "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha\\""}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}], "reason": null, "attempt": 1, "verdict": "PARTIAL", "imported": false, "decided_by": null, "criteria_revision": 1}	[{"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}]	0.1.0-correcting	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:15.072+00	f	2026-12-25 16:38:14.918+00	2026-12-25 16:38:15.072+00	2026-12-25 16:38:14.918+00
0.1.0-rejected.fix-1	4	1	pending	Größe: rejected	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	0	3	\N	0	{ada}	\N	\N	\N	[{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}]	0.1.0-rejected	1	\N	\N	\N	\N	{}	f	2026-12-25 16:38:15.304+00	f	2026-12-25 16:38:15.304+00	2026-12-25 16:38:15.304+00	2026-12-25 16:38:15.13+00
0.1.0-rejected	3	3	rejected	Größe: rejected	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	1	3	{"id": "e2d6d649-3b47-4473-91cf-7f56b72e9348", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:15.213Z"}	0	{ada}	\N	\N	{"at": "2026-12-25T16:38:15.304Z", "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}], "reason": null, "attempt": 1, "verdict": "FAIL", "imported": false, "decided_by": null, "criteria_revision": 1}	[{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}]	0.1.0-rejected	0	0.1.0-rejected.fix-1	\N	\N	\N	{}	f	2026-12-25 16:38:15.304+00	f	2026-12-25 16:38:15.13+00	2026-12-25 16:38:15.304+00	2026-12-25 16:38:15.13+00
0.1.0-reviewed	5	3	pending_review	Größe: reviewed	\N	\N	\N	1h	[{"type": "human_review"}]	1	{}	1	3	{"id": "48e17b87-8e66-4ef3-8e19-0922e32f1b73", "agent": "ada", "ended": false, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:15.493Z"}	0	{ada}	\N	{"round": 2, "due_at": null, "errors": 0}	{"at": "2026-12-25T16:38:15.558Z", "checks": [{"name": "human_review #1", "type": "human_review", "status": "skipped", "critical": false, "expected": "an operator's approval", "observed": "waits for an operator"}], "reason": null, "attempt": 1, "verdict": null, "imported": false, "decided_by": null, "criteria_revision": 1}	[]	0.1.0-reviewed	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:15.493+00	f	2026-12-25 16:38:15.385+00	2026-12-25 16:38:15.558+00	2026-12-25 16:38:15.385+00
0.1.0-waiting	6	1	pending	Größe: waiting	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{0.1.0-correcting}	0	3	\N	0	{}	\N	\N	\N	[]	0.1.0-waiting	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:15.608+00	f	2026-12-25 16:38:15.608+00	2026-12-25 16:38:15.608+00	\N
0.1.0-cancelled	7	2	cancelled	Größe: cancelled	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	0	3	\N	0	{}	\N	\N	\N	[]	0.1.0-cancelled	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:15.664+00	f	2026-12-25 16:38:15.664+00	2026-12-25 16:38:15.749+00	\N
0.1.0-fail	8	3	failed	Größe: fail	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	0	3	{"id": "9956996f-c34f-4dee-89d9-dc2cb0dbf275", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:15.878Z"}	0	{ada}	For the record.	\N	\N	[]	0.1.0-fail	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:15.878+00	f	2026-12-25 16:38:15.81+00	2026-12-25 16:38:15.948+00	2026-12-25 16:38:15.878+00
0.1.0-block	9	3	pending	Größe: block	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	0	3	\N	0	{ada}	For the record.	\N	\N	[]	0.1.0-block	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:16.189+00	f	2026-12-25 16:38:16.028+00	2026-12-25 16:38:16.189+00	2026-12-25 16:38:16.105+00
0.1.0-held	10	2	in_progress	Größe: held	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	0	3	{"id": "799f66f4-7e81-4238-8f83-d5c9726078ff", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2026-12-25T17:38:16.339Z", "held_since": "2026-12-25T16:38:16.339Z"}	0	{ada}	\N	\N	\N	[]	0.1.0-held	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:16.339+00	f	2026-12-25 16:38:16.271+00	2026-12-25 16:38:16.339+00	2026-12-25 16:38:16.339+00
0.1.0-routine.run-1	11	1	pending	Yearly	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	0	3	\N	0	{}	\N	\N	\N	[]	0.1.0-routine.run-1	0	\N	0.1.0-routine	1	\N	{}	f	2026-12-25 16:38:16.523+00	f	2026-12-25 16:38:16.523+00	2026-12-25 16:38:16.523+00	\N
sweep-6322aa33-dd6b.fail	13	3	rejected	A canary that must fail	\N	surveillance	\N	1h	[{"type": "result_contains", "pattern": "the canary sings"}, {"type": "no_error"}, {"max": 3, "min": 3, "type": "sql_count", "query": "select 1 + 1"}]	1	{}	1	1	{"id": "c3d3c726-54da-4489-932d-2f3854b30f74", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:17.067Z"}	0	{surveillance}	\N	\N	{"at": "2026-12-25T16:38:17.248Z", "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\""}, {"name": "no_error #2", "type": "no_error", "status": "fail", "critical": false, "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\""}, {"name": "sql_count #3", "type": "sql_count", "status": "fail", "critical": false, "expected": "exactly 3", "observed": "2"}], "reason": null, "attempt": 1, "verdict": "FAIL", "imported": false, "decided_by": null, "criteria_revision": 1}	[{"name": "result_contains #1", "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\""}, {"name": "no_error #2", "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\""}, {"name": "sql_count #3", "expected": "exactly 3", "observed": "2"}]	sweep-6322aa33-dd6b.fail	0	\N	\N	\N	\N	{}	t	2026-12-25 16:38:17.248+00	f	2026-12-25 16:38:16.902+00	2026-12-25 16:38:17.248+00	2026-12-25 16:38:16.902+00
sweep-6322aa33-dd6b.pass	12	3	verified	A canary that must pass	\N	surveillance	\N	1h	[{"type": "result_contains", "pattern": "the canary sings"}, {"type": "no_error"}, {"max": 2, "min": 2, "type": "sql_count", "query": "select 1 + 1"}]	1	{}	1	1	{"id": "b2c359d7-8c26-446d-8876-9424d7c16033", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:17.062Z"}	0	{surveillance}	\N	\N	{"at": "2026-12-25T16:38:17.242Z", "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "\\"The canary sings.\\""}, {"name": "no_error #2", "type": "no_error", "status": "pass", "critical": false, "expected": "a result without an error line or stack trace", "observed": "none"}, {"name": "sql_count #3", "type": "sql_count", "status": "pass", "critical": false, "expected": "exactly 2", "observed": "2"}], "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "decided_by": null, "criteria_revision": 1}	[]	sweep-6322aa33-dd6b.pass	0	\N	\N	\N	\N	{}	t	2026-12-25 16:38:17.242+00	f	2026-12-25 16:38:16.901+00	2026-12-25 16:38:17.242+00	2026-12-25 16:38:16.901+00
sweep-6322aa33-dd6b	14	3	verified	Leave nothing stuck	\N	surveillance	\N	1h	[{"max": 1, "min": 1, "name": "its report is stored", "type": "sql_count", "query": "select count(*) from countersign.sweeps where id = {{task_id}} and report is not null", "source": "@ledger", "critical": true}, {"max": 2, "min": 2, "name": "both canaries got their verdicts", "type": "sql_count", "query": "select count(*) from countersign.tasks\\n     where (id, state) in (({{task_id}} || '.pass', 'verified'), ({{task_id}} || '.fail', 'rejected'))", "source": "@ledger", "critical": true}, {"max": 0, "min": 0, "name": "no idle task is left unescalated", "type": "sql_count", "query": "select count(*) from countersign.sweeps s, countersign.tasks t\\n     where s.id = {{task_id}} and t.position <= s.last_position and t.updated_at < s.started_at and not t.hidden\\n       and t.state in ('pending', 'correcting', 'pending_review') and t.idle_since < s.idle_before\\n       and not exists (\\n         select from countersign.escalations e\\n         where e.task_id = t.id and coalesce(e.closed_at, 'infinity') > s.idle_before)\\n       and not exists (\\n         select from unnest(t.depends_on) needed where not exists (\\n           select from countersign.tasks named join countersign.tasks fix using (root_id)\\n           where named.id = needed and fix.state = 'verified' and fix.updated_at < s.idle_before))", "source": "@ledger", "critical": true}]	1	{}	1	1	{"id": "b67ed16c-8b35-4277-bc73-c91177284430", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:17.438Z"}	0	{surveillance}	\N	\N	{"at": "2026-12-25T16:38:17.584Z", "checks": [{"name": "its report is stored", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 1", "observed": "1"}, {"name": "both canaries got their verdicts", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 2", "observed": "2"}, {"name": "no idle task is left unescalated", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 0", "observed": "0"}], "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "decided_by": null, "criteria_revision": 1}	[]	sweep-6322aa33-dd6b	0	\N	\N	\N	\N	{}	t	2026-12-25 16:38:17.584+00	f	2026-12-25 16:38:17.362+00	2026-12-25 16:38:17.584+00	2026-12-25 16:38:17.362+00
\.


--
-- Data for Name: tokens; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.tokens (id, name, role, sha256, created_at, revoked_at) FROM stdin;
1	operator	operator	\\xa257a7df00212ea735e0887f4958d219701045ddf86b4ab02c4459f8e48ef6b6	2026-12-25 16:38:13.118337+00	\N
2	ada	agent	\\x9a83f9f2d65c8d4ae6f5c8aa21e57953c974ff68142022f05ad6bed41260a0e5	2026-12-25 16:38:14.425657+00	\N
\.


--
-- Data for Name: verifications; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.verifications (id, task_id, attempt, criteria_revision, verdict, checks, decided_by, reason, imported, at) FROM stdin;
1	0.1.0-verified	1	1	PASS	[{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha beta\\""}, {"name": "result_contains #2", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"beta\\"", "observed": "\\"alpha beta\\""}]	\N	\N	f	2026-12-25 16:38:14.843+00
2	0.1.0-correcting	1	1	PARTIAL	[{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha\\""}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}]	\N	\N	f	2026-12-25 16:38:15.072+00
3	0.1.0-rejected	1	1	FAIL	[{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}]	\N	\N	f	2026-12-25 16:38:15.304+00
4	0.1.0-reviewed	1	1	\N	[{"name": "human_review #1", "type": "human_review", "status": "skipped", "critical": false, "expected": "an operator's approval", "observed": "waits for an operator"}]	\N	\N	f	2026-12-25 16:38:15.558+00
5	sweep-6322aa33-dd6b.pass	1	1	PASS	[{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "\\"The canary sings.\\""}, {"name": "no_error #2", "type": "no_error", "status": "pass", "critical": false, "expected": "a result without an error line or stack trace", "observed": "none"}, {"name": "sql_count #3", "type": "sql_count", "status": "pass", "critical": false, "expected": "exactly 2", "observed": "2"}]	\N	\N	f	2026-12-25 16:38:17.242+00
6	sweep-6322aa33-dd6b.fail	1	1	FAIL	[{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\""}, {"name": "no_error #2", "type": "no_error", "status": "fail", "critical": false, "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\""}, {"name": "sql_count #3", "type": "sql_count", "status": "fail", "critical": false, "expected": "exactly 3", "observed": "2"}]	\N	\N	f	2026-12-25 16:38:17.248+00
7	sweep-6322aa33-dd6b	1	1	PASS	[{"name": "its report is stored", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 1", "observed": "1"}, {"name": "both canaries got their verdicts", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 2", "observed": "2"}, {"name": "no idle task is left unescalated", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 0", "observed": "0"}]	\N	\N	f	2026-12-25 16:38:17.584+00
\.


--
-- Data for Name: workers; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.workers (id, seen_at) FROM stdin;
b953a180-6cf8-47ad-af91-5f93be00b111	2026-12-25 16:38:14.36275+00
\.


--
-- Data for Name: stock; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.stock (item) FROM stdin;
1
\.


--
-- Name: alerts_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.alerts_id_seq', 6, true);


--
-- Name: audits_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.audits_id_seq', 1, true);


--
-- Name: escalations_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.escalations_id_seq', 3, true);


--
-- Name: events_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.events_id_seq', 52, true);


--
-- Name: inbox_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.inbox_id_seq', 14, true);


--
-- Name: migrations_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.migrations_id_seq', 7, true);


--
-- Name: tasks_position_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.tasks_position_seq', 14, true);


--
-- Name: tokens_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.tokens_id_seq', 2, true);


--
-- Name: verifications_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.verifications_id_seq', 7, true);


--
-- Name: alert_channels alert_channels_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.alert_channels
    ADD CONSTRAINT alert_channels_pkey PRIMARY KEY (name);


--
-- Name: alerts alerts_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);


--
-- Name: audits audits_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.audits
    ADD CONSTRAINT audits_pkey PRIMARY KEY (id);


--
-- Name: escalations escalations_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.escalations
    ADD CONSTRAINT escalations_pkey PRIMARY KEY (id);


--
-- Name: events events_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);


--
-- Name: inbox inbox_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (id);


--
-- Name: migrations migrations_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);


--
-- Name: tasks one_task_per_fix; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.tasks
    ADD CONSTRAINT one_task_per_fix UNIQUE (root_id, fix_number);


--
-- Name: requests requests_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (actor, key);


--
-- Name: routines routines_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.routines
    ADD CONSTRAINT routines_pkey PRIMARY KEY (id);


--
-- Name: submissions submissions_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.submissions
    ADD CONSTRAINT submissions_pkey PRIMARY KEY (task_id, attempt);


--
-- Name: surveillance surveillance_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.surveillance
    ADD CONSTRAINT surveillance_pkey PRIMARY KEY (only_row);


--
-- Name: sweeps sweeps_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.sweeps
    ADD CONSTRAINT sweeps_pkey PRIMARY KEY (id);


--
-- Name: tasks tasks_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);


--
-- Name: tasks tasks_position_key; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.tasks
    ADD CONSTRAINT tasks_position_key UNIQUE ("position");


--
-- Name: tokens tokens_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);


--
-- Name: tokens tokens_sha256_key; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.tokens
    ADD CONSTRAINT tokens_sha256_key UNIQUE (sha256);


--
-- Name: verifications verifications_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.verifications
    ADD CONSTRAINT verifications_pkey PRIMARY KEY (id);


--
-- Name: workers workers_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);


--
-- Name: due_alerts; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX due_alerts ON countersign.alerts USING btree (channel, due_at) WHERE (delivered_at IS NULL);


--
-- Name: escalations_by_task; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX escalations_by_task ON countersign.escalations USING btree (task_id);


--
-- Name: events_by_task; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX events_by_task ON countersign.events USING btree (task_id, id);


--
-- Name: finished_sweeps; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX finished_sweeps ON countersign.sweeps USING btree (finished_at) WHERE (finished_at IS NOT NULL);


--
-- Name: fleeting_requests; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX fleeting_requests ON countersign.requests USING btree (at) WHERE fleeting;


--
-- Name: inbox_by_task; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX inbox_by_task ON countersign.inbox USING btree (task_id);


--
-- Name: one_open_escalation_per_reason; Type: INDEX; Schema: countersign; Owner: -
--

CREATE UNIQUE INDEX one_open_escalation_per_reason ON countersign.escalations USING btree (task_id, reason) WHERE (closed_at IS NULL);


--
-- Name: one_open_escalation_per_subject; Type: INDEX; Schema: countersign; Owner: -
--

CREATE UNIQUE INDEX one_open_escalation_per_subject ON countersign.escalations USING btree (subject, reason) WHERE (closed_at IS NULL);


--
-- Name: one_undelivered_completion; Type: INDEX; Schema: countersign; Owner: -
--

CREATE UNIQUE INDEX one_undelivered_completion ON countersign.inbox USING btree (task_id) WHERE (agent IS NOT NULL);


--
-- Name: one_verdict_per_attempt; Type: INDEX; Schema: countersign; Owner: -
--

CREATE UNIQUE INDEX one_verdict_per_attempt ON countersign.verifications USING btree (task_id, attempt) WHERE ((verdict IS NOT NULL) AND (decided_by IS NULL));


--
-- Name: requests_awaiting_verdict; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX requests_awaiting_verdict ON countersign.requests USING btree (awaits_verdict_of) WHERE (awaits_verdict_of IS NOT NULL);


--
-- Name: resting_imports; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX resting_imports ON countersign.tasks USING btree (import_id) WHERE (state = 'done'::text);


--
-- Name: tasks_by_agent; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX tasks_by_agent ON countersign.tasks USING btree (agent, "position");


--
-- Name: tasks_by_dependency; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX tasks_by_dependency ON countersign.tasks USING gin (depends_on) WHERE (depends_on <> '{}'::text[]);


--
-- Name: tasks_by_routine; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX tasks_by_routine ON countersign.tasks USING btree (routine_id, occurrence, fix_number) WHERE (routine_id IS NOT NULL);


--
-- Name: tasks_by_state; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX tasks_by_state ON countersign.tasks USING btree (state, "position");


--
-- Name: unfinished_tasks; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX unfinished_tasks ON countersign.tasks USING btree ("position") WHERE (state = ANY (ARRAY['pending'::text, 'correcting'::text, 'in_progress'::text, 'pending_review'::text]));


--
-- Name: verifications_by_task; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX verifications_by_task ON countersign.verifications USING btree (task_id, attempt);


--
-- Name: escalations alert; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER alert AFTER INSERT ON countersign.escalations FOR EACH ROW EXECUTE FUNCTION countersign.queue_alerts('escalation.opened');


--
-- Name: events append_only; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON countersign.events FOR EACH STATEMENT EXECUTE FUNCTION countersign.refuse_rewrite();


--
-- Name: submissions append_only; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON countersign.submissions FOR EACH STATEMENT EXECUTE FUNCTION countersign.refuse_rewrite();


--
-- Name: verifications append_only; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON countersign.verifications FOR EACH STATEMENT EXECUTE FUNCTION countersign.refuse_rewrite();


--
-- Name: tasks guard; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER guard BEFORE INSERT OR UPDATE ON countersign.tasks FOR EACH ROW EXECUTE FUNCTION countersign.guard_task();


--
-- Name: escalations recovery; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER recovery AFTER UPDATE OF closed_at ON countersign.escalations FOR EACH ROW WHEN (((old.closed_at IS NULL) AND (new.closed_at IS NOT NULL) AND (new.closed_by IS NULL) AND (new.subject = 'surveillance'::text))) EXECUTE FUNCTION countersign.queue_alerts('escalation.recovered');


--
-- Name: alerts alerts_channel_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.alerts
    ADD CONSTRAINT alerts_channel_fkey FOREIGN KEY (channel) REFERENCES countersign.alert_channels(name);


--
-- Name: alerts alerts_escalation_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.alerts
    ADD CONSTRAINT alerts_escalation_id_fkey FOREIGN KEY (escalation_id) REFERENCES countersign.escalations(id);


--
-- Name: escalations escalations_task_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.escalations
    ADD CONSTRAINT escalations_task_id_fkey FOREIGN KEY (task_id) REFERENCES countersign.tasks(id);


--
-- Name: events events_task_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.events
    ADD CONSTRAINT events_task_id_fkey FOREIGN KEY (task_id) REFERENCES countersign.tasks(id);


--
-- Name: inbox inbox_task_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.inbox
    ADD CONSTRAINT inbox_task_id_fkey FOREIGN KEY (task_id) REFERENCES countersign.tasks(id);


--
-- Name: submissions submissions_task_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.submissions
    ADD CONSTRAINT submissions_task_id_fkey FOREIGN KEY (task_id) REFERENCES countersign.tasks(id);


--
-- Name: tasks tasks_correction_task_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.tasks
    ADD CONSTRAINT tasks_correction_task_id_fkey FOREIGN KEY (correction_task_id) REFERENCES countersign.tasks(id);


--
-- Name: tasks tasks_root_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.tasks
    ADD CONSTRAINT tasks_root_id_fkey FOREIGN KEY (root_id) REFERENCES countersign.tasks(id);


--
-- Name: tasks tasks_routine_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.tasks
    ADD CONSTRAINT tasks_routine_id_fkey FOREIGN KEY (routine_id) REFERENCES countersign.routines(id);


--
-- Name: verifications verifications_task_id_attempt_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.verifications
    ADD CONSTRAINT verifications_task_id_attempt_fkey FOREIGN KEY (task_id, attempt) REFERENCES countersign.submissions(task_id, attempt);


--
-- PostgreSQL database dump complete
--

\unrestrict E5rpu8DafQ6kPTvi0UNhymrCK04QFrqi3TkYE6FzpCnDd4PxfteHvcfW7bvHPZQ

