--
-- PostgreSQL database dump
--

\restrict eNlkEGVCDeRXMo01eB7Ew7GSd2OaVBu59wt6QftltOPRlq3lh1ChqYRBqsN1I0K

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
-- Name: count_finished_task(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.count_finished_task() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  with task as (select * from countersign.finished_tasks where id = new.id),
    marked as (insert into countersign.marked_tasks select unnest(marks), position, id from task returning mark)
  insert into countersign.counters select 'finished', array[state], 1 from task union all select 'marked', array[mark], 1 from marked;
  return null;
end $$;


--
-- Name: count_submission(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.count_submission() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  insert into countersign.counters select 'submissions', '{}', 1 from countersign.tasks where id = new.task_id and not hidden;
  return null;
end $$;


--
-- Name: count_verdict(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.count_verdict() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  insert into countersign.counters select name, labels, 1 from countersign.verdict_counts where id = new.id;
  return null;
end $$;


--
-- Name: doubt_embeddings(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.doubt_embeddings() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  update countersign.embedding_models set accounted_for = false;
  return null;
end $$;


--
-- Name: embedding_model_id(text, integer); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.embedding_model_id(model text, size integer) RETURNS integer
    LANGUAGE plpgsql
    AS $_$
declare
  found_id integer;
begin
  insert into countersign.embedding_models (name, dimensions) values (model, size) on conflict do nothing
  returning id into found_id;
  if found then
    execute format(
      'create index embeddings_of_model_%1$s on countersign.embeddings
       using hnsw ((embedding::halfvec(%2$s)) halfvec_cosine_ops) where model_id = %1$s', found_id, size);
    return found_id;
  end if;
  return (select id from countersign.embedding_models where (name, dimensions) = (model, size));
end $_$;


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


SET default_tablespace = '';

SET default_table_access_method = heap;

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
    git jsonb,
    passed_before_work boolean,
    heuristic boolean,
    CONSTRAINT a_pass_passed_every_check CHECK (((verdict IS DISTINCT FROM 'PASS'::text) OR (decided_by IS NOT NULL) OR ((jsonb_array_length(checks) > 0) AND (jsonb_array_length(checks) = jsonb_array_length(jsonb_path_query_array(checks, '$[*]?(@."status" == "pass")'::jsonpath)))))),
    CONSTRAINT decisions_give_a_reason CHECK (((decided_by IS NULL) OR (COALESCE(reason, ''::text) <> ''::text))),
    CONSTRAINT known_verdict CHECK ((verdict = ANY (ARRAY['PASS'::text, 'PARTIAL'::text, 'FAIL'::text])))
);


--
-- Name: is_earned(countersign.verifications); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.is_earned(v countersign.verifications) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (((v).verdict IS NOT NULL) AND (NOT (v).imported) AND (NOT (((v).verdict = 'PASS'::text) AND (((v).checks = '[]'::jsonb) OR ((v).checks @? '$[*]?(@."status" != "pass")'::jsonpath)))));


--
-- Name: is_legal_transition(text, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.is_legal_transition(from_state text, to_state text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (to_state = ANY (CASE from_state WHEN 'pending'::text THEN ARRAY['in_progress'::text, 'cancelled'::text] WHEN 'in_progress'::text THEN ARRAY['done'::text, 'pending'::text, 'correcting'::text, 'failed'::text, 'cancelled'::text] WHEN 'done'::text THEN ARRAY['pending_review'::text, 'cancelled'::text] WHEN 'pending_review'::text THEN ARRAY['verified'::text, 'correcting'::text, 'rejected'::text, 'cancelled'::text] WHEN 'correcting'::text THEN ARRAY['in_progress'::text, 'verified'::text, 'rejected'::text, 'cancelled'::text] ELSE ARRAY[]::text[] END));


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
    runner text,
    worktree text,
    baseline jsonb,
    CONSTRAINT attempts_are_bounded CHECK (((attempts >= 0) AND (attempts <= max_attempts))),
    CONSTRAINT has_criteria CHECK (((jsonb_array_length(criteria) > 0) OR (import_id IS NOT NULL))),
    CONSTRAINT work_needs_a_claim CHECK (((state <> 'in_progress'::text) OR (claim IS NOT NULL)))
);


--
-- Name: marks_of(countersign.tasks); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.marks_of(t countersign.tasks) RETURNS text[]
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN ((t).state = 'cancelled'::text) THEN '{}'::text[] ELSE array_remove(ARRAY[CASE WHEN ((t).agent IS NULL) THEN 'no_agent'::text ELSE NULL::text END, CASE WHEN ((t).criteria = '[]'::jsonb) THEN 'no_criteria'::text WHEN (NOT ((t).criteria @? '$[*]?((@."type" != "result_contains" && @."type" != "no_error") && (@."type" != "json_schema" || exists (@."path")))'::jsonpath)) THEN 'only_own_words'::text ELSE NULL::text END, CASE WHEN (((t).state = 'verified'::text) AND ((t).verification @> '{"heuristic": true}'::jsonb)) THEN 'heuristic_passes'::text ELSE NULL::text END, CASE WHEN ((t).baseline @> '{"passed_before_work": true}'::jsonb) THEN 'passed_before_work'::text ELSE NULL::text END], NULL::text) END;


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
-- Name: queue_embedding(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.queue_embedding() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  insert into countersign.embedding_queue (task_id, attempt)
  select new.task_id, new.attempt from countersign.tasks where id = new.task_id and not hidden;
  return null;
end $$;


--
-- Name: counters; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.counters (
    name text NOT NULL,
    labels text[] NOT NULL,
    value double precision NOT NULL
);


--
-- Name: finished_tasks; Type: VIEW; Schema: countersign; Owner: -
--

CREATE VIEW countersign.finished_tasks AS
 SELECT id,
    "position",
    state,
    countersign.marks_of(t.*) AS marks
   FROM countersign.tasks t
  WHERE ((state = ANY (ARRAY['verified'::text, 'rejected'::text, 'failed'::text, 'cancelled'::text])) AND (NOT hidden));


--
-- Name: marked_tasks; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.marked_tasks (
    mark text NOT NULL,
    "position" bigint NOT NULL,
    id text NOT NULL
);


--
-- Name: submissions; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.submissions (
    task_id text NOT NULL,
    attempt integer NOT NULL,
    agent text NOT NULL,
    result text NOT NULL,
    at timestamp with time zone NOT NULL,
    traceparent text
);


--
-- Name: verdict_counts; Type: VIEW; Schema: countersign; Owner: -
--

CREATE VIEW countersign.verdict_counts AS
 SELECT v.id,
    counted.name,
    counted.labels
   FROM ((countersign.verifications v
     JOIN countersign.submissions s USING (task_id, attempt))
     JOIN countersign.tasks t ON ((t.id = v.task_id))),
    LATERAL ( SELECT 'earned'::text AS "?column?",
            ARRAY[v.verdict, to_char((v.at AT TIME ZONE 'UTC'::text), 'YYYY-MM-DD'::text)] AS "array"
        UNION ALL
         SELECT 'first_tries'::text,
            ARRAY[s.agent, v.verdict] AS "array"
          WHERE ((v.attempt = 1) AND (t.fix_number = 0) AND (NOT (EXISTS ( SELECT
                   FROM countersign.verifications earlier
                  WHERE ((earlier.task_id = v.task_id) AND (earlier.id < v.id) AND countersign.is_earned(earlier.*))))))) counted(name, labels)
  WHERE (countersign.is_earned(v.*) AND (NOT t.hidden));


--
-- Name: recount(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.recount() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 DELETE FROM countersign.counters
   WHERE (counters.name = ANY (ARRAY['finished'::text, 'marked'::text, 'earned'::text, 'first_tries'::text, 'submissions'::text]));
 DELETE FROM countersign.marked_tasks;
 INSERT INTO countersign.marked_tasks (mark, "position", id)  SELECT unnest(finished_tasks.marks) AS unnest,
             finished_tasks."position",
             finished_tasks.id
            FROM countersign.finished_tasks;
 INSERT INTO countersign.counters (name, labels, value)  SELECT 'finished'::text,
             ARRAY[finished_tasks.state] AS "array",
             count(*) AS count
            FROM countersign.finished_tasks
           GROUP BY finished_tasks.state
         UNION ALL
          SELECT 'marked'::text,
             ARRAY[marked_tasks.mark] AS "array",
             count(*) AS count
            FROM countersign.marked_tasks
           GROUP BY marked_tasks.mark
         UNION ALL
          SELECT verdict_counts.name,
             verdict_counts.labels,
             count(*) AS count
            FROM countersign.verdict_counts
           GROUP BY verdict_counts.name, verdict_counts.labels
         UNION ALL
          SELECT 'submissions'::text,
             '{}'::text[],
             COALESCE(sum(tasks.attempts), (0)::bigint) AS "coalesce"
            FROM countersign.tasks
           WHERE (NOT tasks.hidden);
END;


--
-- Name: refuse_rewrite(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.refuse_rewrite() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  raise check_violation using message = format('countersign.%s is append-only', tg_table_name);
end $$;


--
-- Name: require_baseline(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.require_baseline() RETURNS trigger
    LANGUAGE plpgsql
    AS $_$
begin
  if exists (
    select from countersign.tasks t
    where t.id = new.task_id and t.started_at is null and t.state in ('pending', 'correcting')
      and t.criteria @? '$[*] ? (@.delta == true || @.fresh == true || @.type like_regex "^junit$|_unchanged$")'
  ) then
    raise object_not_in_prerequisite_state using
      message = format('claim_required: %s compares with how things were before the work', new.task_id),
      hint = 'Claim it first, with: countersign task claim';
  end if;
  return new;
end $_$;


--
-- Name: resolve_task_id(text, text, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.resolve_task_id(given text, worker text, claim_id text) RETURNS text
    LANGUAGE sql STABLE
    RETURN COALESCE((SELECT tasks.id FROM countersign.tasks WHERE (tasks.id = resolve_task_id.given)), (SELECT tasks.id FROM countersign.tasks WHERE ((tasks.routine_id = resolve_task_id.given) AND (resolve_task_id.claim_id IS NOT NULL) AND ((tasks.claim ->> 'id'::text) = resolve_task_id.claim_id))), (SELECT tasks.id FROM countersign.tasks WHERE ((tasks.routine_id = resolve_task_id.given) AND (tasks.state = 'in_progress'::text) AND (tasks.agent = resolve_task_id.worker)) ORDER BY tasks.occurrence DESC LIMIT 1), (SELECT tasks.id FROM countersign.tasks WHERE (tasks.routine_id = resolve_task_id.given) ORDER BY tasks.occurrence DESC, tasks.fix_number DESC LIMIT 1));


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
    v.at AS created_at,
    v.git,
    (v.passed_before_work IS TRUE) AS passed_before_work,
    (v.heuristic IS TRUE) AS heuristic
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
-- Name: embedding_models; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.embedding_models (
    id integer NOT NULL,
    name text NOT NULL,
    dimensions integer NOT NULL,
    accounted_for boolean DEFAULT false NOT NULL
);


--
-- Name: embedding_models_id_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

ALTER TABLE countersign.embedding_models ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME countersign.embedding_models_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: embedding_queue; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.embedding_queue (
    task_id text NOT NULL,
    attempt integer NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: embeddings; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.embeddings (
    model_id integer NOT NULL,
    task_id text NOT NULL,
    attempt integer NOT NULL,
    embedding public.halfvec NOT NULL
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
    resembles jsonb,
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
-- Name: judge_usage; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.judge_usage (
    day date NOT NULL,
    tokens bigint NOT NULL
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
-- Name: sessions; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.sessions (
    sha256 bytea NOT NULL,
    token_id bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL
);


--
-- Name: snapshots; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.snapshots (
    digest text NOT NULL,
    packed text NOT NULL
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
webhook	2026-12-25 16:38:01.331027+00
slack	2026-12-25 16:38:01.331027+00
\.


--
-- Data for Name: alerts; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.alerts (id, message_id, channel, escalation_id, type, at, failures, last_error, due_at, delivered_at) FROM stdin;
1	ecf5c8a4-e29b-4e4c-8294-f71bc883c98f	webhook	1	escalation.opened	2026-12-25 16:38:05.321562+00	0	\N	2026-12-25 16:38:05.321562+00	\N
2	ecdbc98a-7cbb-4f01-a76a-e8a13c114e25	slack	1	escalation.opened	2026-12-25 16:38:05.321562+00	0	\N	2026-12-25 16:38:05.321562+00	\N
3	46155f65-7b7f-4229-9800-8464a061141b	webhook	2	escalation.opened	2026-12-25 16:38:05.992539+00	0	\N	2026-12-25 16:38:05.992539+00	\N
4	8b267de0-7f17-4d14-a0a3-9acd7315f978	slack	2	escalation.opened	2026-12-25 16:38:05.992539+00	0	\N	2026-12-25 16:38:05.992539+00	\N
5	3ddc4fb0-ba18-44c9-8789-ab418c5f5af3	webhook	3	escalation.opened	2026-12-25 16:38:06.467954+00	0	\N	2026-12-25 16:38:06.467954+00	\N
6	c4f1a64b-4324-4ea5-851e-b70b48fa9afb	slack	3	escalation.opened	2026-12-25 16:38:06.467954+00	0	\N	2026-12-25 16:38:06.467954+00	\N
\.


--
-- Data for Name: audits; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.audits (id, at, score, dimensions) FROM stdin;
1	2026-12-25 16:38:09.360736+00	6.9	{"criteria": 6, "routines": null, "first_try": 3.3, "ownership": 6, "correction": 10, "surveillance": 10, "verification": 6.6}
\.


--
-- Data for Name: counters; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.counters (name, labels, value) FROM stdin;
submissions	{}	0
submissions	{}	1
earned	{PASS,2026-12-25}	1
first_tries	{ada,PASS}	1
finished	{verified}	1
marked	{only_own_words}	1
check_seconds	{result_contains}	0.003
checks	{result_contains,pass}	2
checks_within	{result_contains,0.01}	2
verdicts	{PASS,checks}	1
submissions	{}	1
earned	{PARTIAL,2026-12-25}	1
first_tries	{ada,PARTIAL}	1
check_seconds	{result_contains}	0
checks	{result_contains,pass}	1
checks_within	{result_contains,0.01}	2
verdicts	{PARTIAL,checks}	1
checks	{result_contains,fail}	1
submissions	{}	1
earned	{FAIL,2026-12-25}	1
first_tries	{ada,FAIL}	1
finished	{rejected}	1
marked	{only_own_words}	1
check_seconds	{result_contains}	0
checks_within	{result_contains,0.01}	2
checks	{result_contains,fail}	2
verdicts	{FAIL,checks}	1
submissions	{}	1
checks	{human_review,skipped}	1
finished	{cancelled}	1
finished	{failed}	1
marked	{only_own_words}	1
\.


--
-- Data for Name: dependency_lock; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.dependency_lock  FROM stdin;
\.


--
-- Data for Name: embedding_models; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.embedding_models (id, name, dimensions, accounted_for) FROM stdin;
1	lexical	512	t
\.


--
-- Data for Name: embedding_queue; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.embedding_queue (task_id, attempt, due_at) FROM stdin;
\.


--
-- Data for Name: embeddings; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.embeddings (model_id, task_id, attempt, embedding) FROM stdin;
1	0.2.0-verified	1	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,-1,0,1,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,1,0,0,0,0,-1,1,0,0,0,0,0,0,0,1,0,0,0,1,0,0,0,0,0,1,0,0,0,0,0,0,0,1,0,-1,1,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1]
1	0.2.0-correcting	1	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,-1,0,0,0,0,1,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1.6933594,0,1,0,1,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,1,1,0,0,0,0,0,0,1.6933594,0,1,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,1,0,1,0,0,2,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,-0.6933594,0,0,0,0,0,0,0,-1.6933594,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,-1,0,1.6933594,0,0,0,1,0,0,1.6933594,0,0,-1,0,1,0,0,0,0,0,0,-1.6933594,0,0,0,0,0,1,0,0,0,1,0,0,0,0,0,1,0,0,1,1,0,0,-1,0,0,0,1.6933594,1,0,0,0,0,0,0.6933594,0,0,0,0,0,-1,0,-1.6933594,0,0,1,0,0,0,1.6933594,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,-1.6933594,0,0,0,2.6933594,0,0,0,0,0,0,0,0,0,0,-1.6933594,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,1,0,0,-1,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,1,0,-1.6933594,0,0,0,0,1,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1.6933594,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,1,0,0,-1,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1]
1	0.2.0-rejected	1	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,1.6933594,0,0,0,0,0,0,0,0,0,0,0,0,1,0,-1,-1,0,0,0,-2.0976562,0,0,0,0,0,0,0,0,0,-1.6933594,0,0,0,0,-2.0976562,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,1,0,1,0,0,0,0,0,0,3.0976562,0,0,0,0,0,0,0,0,0,1,0,-1.6933594,1,1,0,0,0,0,0,0,2.3867188,0,1.6933594,0,0,0,1,0,0,-1.6933594,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1.0986328,0,0,0,1.6933594,0,1.6933594,0,0,2.6933594,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.6933594,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0.6933594,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1.6933594,0,-1.6933594,0,2.3867188,0,0,0,1,0,0,2.3867188,0,0,-1,0,1,0,0,0,0,0,0,-2.3867188,0,0,0,0,0,1,0,0,0,1,0,0,0,0,0,1,-1,0,0.6933594,1.6933594,0,0,-1,0,0,0,2.3867188,1,0,0,0,0,0,1,0,0,0,0,0,-1,0,-2.3867188,0,0,1,0,0,0,1,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-2.0976562,-1.6933594,0,-1,0,-1,0,0,0,2,0,0,0,0,0,0,0,0,0,0,-2.3867188,0,0,0,0,0,0,0,0,0,0,0,0,1.6933594,0,0,0,0,0,2,0,0,-1,0,0,1.6933594,0,0,0,0,0,0,0,0,0,0,0,-1,1.6933594,0,-4.484375,0,0,0,0,1.6933594,0,0,0,0,0,0,0,0,1.6933594,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,1,0,0,0,0,0,-1,0,0,2.0976562,0,0,0,0,0,0,0,0,-1.6933594,0,0,-1,0,0,0,0.6933594,0,0,-1.6933594,0,0,0,0,1.6933594,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,2.0976562,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1]
1	0.2.0-reviewed	1	[0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,-1,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,1]
\.


--
-- Data for Name: escalations; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.escalations (id, task_id, subject, reason, detail, opened_at, acknowledged_at, acknowledged_by, closed_at, closed_by, resolution, resembles) FROM stdin;
1	0.2.0-reviewed	\N	needs_review	Attempt 1 waits for an operator's approval.	2026-12-25 16:38:05.321562+00	\N	\N	\N	\N	\N	[{"attempt": 1, "task_id": "0.2.0-rejected", "similarity": 0.185}, {"attempt": 1, "task_id": "0.2.0-correcting", "similarity": 0.159}]
2	0.2.0-fail	\N	failed	The agent gave up: For the record.	2026-12-25 16:38:05.992539+00	\N	\N	\N	\N	\N	[{"attempt": 1, "task_id": "0.2.0-rejected", "similarity": 0.087}, {"attempt": 1, "task_id": "0.2.0-correcting", "similarity": 0.08}]
3	0.2.0-block	\N	blocked	The agent is blocked: For the record.	2026-12-25 16:38:06.467954+00	\N	\N	\N	\N	\N	[{"attempt": 1, "task_id": "0.2.0-correcting", "similarity": 0.133}, {"attempt": 1, "task_id": "0.2.0-rejected", "similarity": 0.109}]
\.


--
-- Data for Name: events; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.events (id, task_id, at, type, actor, from_state, to_state, summary, data) FROM stdin;
1	0.2.0-verified	2026-12-25 16:38:03.90293+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.2.0-verified", "lease": "1h", "title": "Größe: verified", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
2	0.2.0-verified	2026-12-25 16:38:04.24056+00	claimed	ada	pending	in_progress	Claimed by ada	{}
3	0.2.0-verified	2026-12-25 16:38:04.240985+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
4	0.2.0-verified	2026-12-25 16:38:04.240996+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
5	0.2.0-verified	2026-12-25 16:38:04.431138+00	verdict	\N	pending_review	verified	PASS: 2 checks passed	{"attempt": 1, "verdict": "PASS", "feedback": []}
6	0.2.0-correcting	2026-12-25 16:38:04.518708+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.2.0-correcting", "lease": "1h", "title": "Größe: correcting", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
7	0.2.0-correcting	2026-12-25 16:38:04.649196+00	claimed	ada	pending	in_progress	Claimed by ada	{}
8	0.2.0-correcting	2026-12-25 16:38:04.649251+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
9	0.2.0-correcting	2026-12-25 16:38:04.649259+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
10	0.2.0-correcting	2026-12-25 16:38:04.764858+00	verdict	\N	pending_review	correcting	PARTIAL: result_contains #2: expected a result with "beta", observed no match in "alpha"	{"attempt": 1, "verdict": "PARTIAL", "feedback": [{"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}]}
11	0.2.0-rejected	2026-12-25 16:38:04.807845+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.2.0-rejected", "lease": "1h", "title": "Größe: rejected", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
12	0.2.0-rejected	2026-12-25 16:38:04.988208+00	claimed	ada	pending	in_progress	Claimed by ada	{}
13	0.2.0-rejected	2026-12-25 16:38:04.988249+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
14	0.2.0-rejected	2026-12-25 16:38:04.988257+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
15	0.2.0-rejected.fix-1	2026-12-25 16:38:05.059442+00	created	\N	\N	pending	Created to correct 0.2.0-rejected	{"corrects": "0.2.0-rejected", "feedback": [{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}]}
16	0.2.0-rejected	2026-12-25 16:38:05.061574+00	verdict	\N	pending_review	rejected	FAIL: result_contains #1: expected a result with "alpha", observed no match in "nothing"; result_contains #2: expected a result with "beta", observed no match in "nothing"	{"attempt": 1, "verdict": "FAIL", "feedback": [{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}]}
17	0.2.0-rejected	2026-12-25 16:38:05.0616+00	correction_created	\N	rejected	rejected	Correction task 0.2.0-rejected.fix-1 created	{"task_id": "0.2.0-rejected.fix-1"}
18	0.2.0-reviewed	2026-12-25 16:38:05.09137+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.2.0-reviewed", "lease": "1h", "title": "Größe: reviewed", "criteria": [{"type": "human_review"}], "depends_on": [], "max_attempts": 3}}
19	0.2.0-reviewed	2026-12-25 16:38:05.243871+00	claimed	ada	pending	in_progress	Claimed by ada	{}
20	0.2.0-reviewed	2026-12-25 16:38:05.243913+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
21	0.2.0-reviewed	2026-12-25 16:38:05.243919+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
22	0.2.0-reviewed	2026-12-25 16:38:05.324331+00	approval_requested	\N	pending_review	pending_review	Nothing failed; the rest waits for an operator	{"attempt": 1}
23	0.2.0-reviewed	2026-12-25 16:38:05.324363+00	escalated	\N	pending_review	pending_review	Escalated as needs_review	{"detail": "Attempt 1 waits for an operator's approval.", "reason": "needs_review"}
24	0.2.0-waiting	2026-12-25 16:38:05.388578+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.2.0-waiting", "lease": "1h", "title": "Größe: waiting", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": ["0.2.0-correcting"], "max_attempts": 3}}
25	0.2.0-cancelled	2026-12-25 16:38:05.454577+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.2.0-cancelled", "lease": "1h", "title": "Größe: cancelled", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
26	0.2.0-cancelled	2026-12-25 16:38:05.629449+00	cancelled	operator	pending	cancelled	Cancelled by operator: For the record.	{"reason": "For the record."}
27	0.2.0-fail	2026-12-25 16:38:05.685155+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.2.0-fail", "lease": "1h", "title": "Größe: fail", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
28	0.2.0-fail	2026-12-25 16:38:05.905921+00	claimed	ada	pending	in_progress	Claimed by ada	{}
29	0.2.0-fail	2026-12-25 16:38:06.003291+00	failed	ada	in_progress	failed	ada gave up: For the record.	{"reason": "For the record."}
30	0.2.0-fail	2026-12-25 16:38:06.003364+00	escalated	\N	failed	failed	Escalated as failed	{"detail": "The agent gave up: For the record.", "reason": "failed"}
31	0.2.0-block	2026-12-25 16:38:06.143818+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.2.0-block", "lease": "1h", "title": "Größe: block", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
32	0.2.0-block	2026-12-25 16:38:06.316728+00	claimed	ada	pending	in_progress	Claimed by ada	{}
33	0.2.0-block	2026-12-25 16:38:06.477479+00	blocked	ada	in_progress	pending	ada is blocked: For the record.	{"reason": "For the record."}
34	0.2.0-block	2026-12-25 16:38:06.477624+00	escalated	\N	pending	pending	Escalated as blocked	{"detail": "The agent is blocked: For the record.", "reason": "blocked"}
35	0.2.0-held	2026-12-25 16:38:06.668892+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.2.0-held", "lease": "1h", "title": "Größe: held", "criteria": [{"max": 1, "min": 1, "type": "sql_count", "delta": true, "query": "select count(*) from stock"}, {"type": "sql_unchanged", "query": "select * from stock where item = 1"}], "depends_on": [], "max_attempts": 3}}
36	0.2.0-held	2026-12-25 16:38:07.200492+00	baseline_taken	ada	pending	pending	Baseline taken	{"taken_at": "2026-12-25T16:38:07.043Z", "warnings": [], "snapshots": ["-el0kgATRUpOw1qFo4-pWVNEqDTvEmSXr93_Z2kpA2E", "FljxnnNZ2XJniY9zgke__1AokPPhEJK_v-y1V7Nk4aQ"], "passed_before_work": false}
37	0.2.0-held	2026-12-25 16:38:07.200637+00	claimed	ada	pending	in_progress	Claimed by ada	{}
38	0.2.0-routine.run-1	2026-12-25 16:38:07.519769+00	created	\N	\N	pending	Created by the routine 0.2.0-routine	{"spec": {"lease": "1h", "title": "Yearly", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
39	sweep-139a59f6-f695.fail	2026-12-25 16:38:08.26523+00	created	\N	\N	pending	Created by surveillance	{"spec": {"agent": "surveillance", "lease": "1h", "title": "A canary that must fail", "criteria": [{"type": "result_contains", "pattern": "the canary sings"}, {"type": "no_error"}, {"max": 3, "min": 3, "type": "sql_count", "query": "select 1 + 1"}], "depends_on": [], "max_attempts": 1}}
40	sweep-139a59f6-f695.pass	2026-12-25 16:38:08.274251+00	created	\N	\N	pending	Created by surveillance	{"spec": {"agent": "surveillance", "lease": "1h", "title": "A canary that must pass", "criteria": [{"type": "result_contains", "pattern": "the canary sings"}, {"type": "no_error"}, {"max": 2, "min": 2, "type": "sql_count", "query": "select 1 + 1"}], "depends_on": [], "max_attempts": 1}}
41	sweep-139a59f6-f695.pass	2026-12-25 16:38:08.671499+00	claimed	surveillance	pending	in_progress	Claimed by surveillance	{}
42	sweep-139a59f6-f695.pass	2026-12-25 16:38:08.671549+00	submitted	surveillance	in_progress	done	surveillance says done (attempt 1)	{"attempt": 1}
43	sweep-139a59f6-f695.pass	2026-12-25 16:38:08.671556+00	review_started	surveillance	done	pending_review	Under review	{"attempt": 1}
44	sweep-139a59f6-f695.fail	2026-12-25 16:38:08.676645+00	claimed	surveillance	pending	in_progress	Claimed by surveillance	{}
45	sweep-139a59f6-f695.fail	2026-12-25 16:38:08.676706+00	submitted	surveillance	in_progress	done	surveillance says done (attempt 1)	{"attempt": 1}
46	sweep-139a59f6-f695.fail	2026-12-25 16:38:08.676716+00	review_started	surveillance	done	pending_review	Under review	{"attempt": 1}
47	sweep-139a59f6-f695.pass	2026-12-25 16:38:08.867124+00	verdict	\N	pending_review	verified	PASS: 3 checks passed	{"attempt": 1, "verdict": "PASS", "feedback": []}
48	sweep-139a59f6-f695.fail	2026-12-25 16:38:08.882164+00	verdict	\N	pending_review	rejected	FAIL: result_contains #1: expected a result with "the canary sings", observed no match in "Error: all done"; no_error #2: expected a result without an error line or stack trace, observed "Error: all done"; sql_count #3: expected exactly 3, observed 2	{"attempt": 1, "verdict": "FAIL", "feedback": [{"name": "result_contains #1", "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\""}, {"name": "no_error #2", "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\""}, {"name": "sql_count #3", "expected": "exactly 3", "observed": "2"}]}
49	sweep-139a59f6-f695	2026-12-25 16:38:09.002615+00	created	\N	\N	pending	Created by surveillance	{"spec": {"agent": "surveillance", "lease": "1h", "title": "Leave nothing stuck", "criteria": [{"max": 1, "min": 1, "name": "its report is stored", "type": "sql_count", "query": "select count(*) from countersign.sweeps where id = {{task_id}} and report is not null", "source": "@ledger", "critical": true}, {"max": 2, "min": 2, "name": "both canaries got their verdicts", "type": "sql_count", "query": "select count(*) from countersign.tasks\\n     where (id, state) in (({{task_id}} || '.pass', 'verified'), ({{task_id}} || '.fail', 'rejected'))", "source": "@ledger", "critical": true}, {"max": 0, "min": 0, "name": "no idle task is left unescalated", "type": "sql_count", "query": "select count(*) from countersign.sweeps s, countersign.tasks t\\n     where s.id = {{task_id}} and t.position <= s.last_position and t.updated_at < s.started_at and not t.hidden\\n       and t.state in ('pending', 'correcting', 'pending_review') and t.idle_since < s.idle_before\\n       and not exists (\\n         select from countersign.escalations e\\n         where e.task_id = t.id and coalesce(e.closed_at, 'infinity') > s.idle_before)\\n       and not exists (\\n         select from unnest(t.depends_on) needed where not exists (\\n           select from countersign.tasks named join countersign.tasks fix using (root_id)\\n           where named.id = needed and fix.state = 'verified' and fix.updated_at < s.idle_before))", "source": "@ledger", "critical": true}], "depends_on": [], "max_attempts": 1}}
50	sweep-139a59f6-f695	2026-12-25 16:38:09.153506+00	claimed	surveillance	pending	in_progress	Claimed by surveillance	{}
51	sweep-139a59f6-f695	2026-12-25 16:38:09.153611+00	submitted	surveillance	in_progress	done	surveillance says done (attempt 1)	{"attempt": 1}
52	sweep-139a59f6-f695	2026-12-25 16:38:09.153621+00	review_started	surveillance	done	pending_review	Under review	{"attempt": 1}
53	sweep-139a59f6-f695	2026-12-25 16:38:09.304338+00	verdict	\N	pending_review	verified	PASS: 3 checks passed	{"attempt": 1, "verdict": "PASS", "feedback": []}
\.


--
-- Data for Name: inbox; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.inbox (id, task_id, agent, result, at) FROM stdin;
\.


--
-- Data for Name: judge_usage; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.judge_usage (day, tokens) FROM stdin;
\.


--
-- Data for Name: marked_tasks; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.marked_tasks (mark, "position", id) FROM stdin;
only_own_words	1	0.2.0-verified
only_own_words	3	0.2.0-rejected
only_own_words	8	0.2.0-fail
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.migrations (id, name, run_on) FROM stdin;
1	0001_tasks	2026-12-25 16:38:01.331027
2	0002_guards	2026-12-25 16:38:01.331027
3	0003_requests	2026-12-25 16:38:01.331027
4	0004_views	2026-12-25 16:38:01.331027
5	0005_complete_task	2026-12-25 16:38:01.331027
6	0006_surveillance	2026-12-25 16:38:01.331027
7	0007_alerts	2026-12-25 16:38:01.331027
8	0008_baselines	2026-12-25 16:38:01.331027
9	0009_memory	2026-12-25 16:38:01.331027
10	0010_fronts	2026-12-25 16:38:01.331027
11	0011_counters	2026-12-25 16:38:01.331027
\.


--
-- Data for Name: requests; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.requests (actor, key, fingerprint, outcome, awaits_verdict_of, fleeting, at) FROM stdin;
operator	api:7bc9fd7b-570f-4d8e-9448-0fe79e15ede3	\\xf364a05fed5a61c65f675ed280e97c49489e88f5ff87b154cc47ea8e99060871	{"answer": {"task": {"id": "0.2.0-verified", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: verified", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-verified", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:03.890Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:03.890Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:03.890Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:03.891545+00
ada	api:saved	\\xd1dddfd5598aefd4780d43f28c9268a2655361235d6b6bd1cbb45cb736c2cf53	{"answer": {"id": "0.2.0-verified", "claim": {"id": "7f7168bf-af86-4c14-bded-fabc83d1e76d", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:04.185Z"}, "lease": "1h", "state": "verified", "title": "Größe: verified", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-verified", "assignee": null, "attempts": 1, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:03.890Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:04.351Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:03.890Z", "updated_at": "2026-12-25T16:38:04.351Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": {"at": "2026-12-25T16:38:04.351Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha beta\\"", "duration_ms": 2}, {"name": "result_contains #2", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"beta\\"", "observed": "\\"alpha beta\\"", "duration_ms": 1}], "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false}, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:04.223877+00
operator	api:dd599c99-60e0-4a04-8774-40913e0bddd1	\\xd97f47b1b1129e7aabb564431bce7e8feae82ec40316277e67c768a9cc3d04b1	{"answer": {"task": {"id": "0.2.0-correcting", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: correcting", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-correcting", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:04.498Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:04.498Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:04.498Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:04.498829+00
ada	api:c0c72cef-0d9e-407d-bf92-ad02ce5041d4	\\xd998877eb48081f4053952d150d85bfc2903160228464d7a47b416196023e110	{"answer": {"id": "0.2.0-correcting", "claim": {"id": "9f866380-444b-45cf-9088-4def86a0143e", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2026-12-25T17:38:04.705Z", "held_since": "2026-12-25T16:38:04.705Z"}, "lease": "1h", "state": "correcting", "title": "Größe: correcting", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-correcting", "assignee": null, "attempts": 1, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [{"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}], "metadata": {}, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:04.498Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:04.705Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:04.498Z", "updated_at": "2026-12-25T16:38:04.705Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": {"at": "2026-12-25T16:38:04.705Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\"", "duration_ms": 0}], "reason": null, "attempt": 1, "verdict": "PARTIAL", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false}, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:04.637573+00
operator	api:bf5736d1-a0b1-48fd-82d3-21a3d4098afd	\\xf500b422b544641e6d8def5169e88484dff77f84ce4a9a4da352ade461dac1b1	{"answer": {"task": {"id": "0.2.0-rejected", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: rejected", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-rejected", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:04.800Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:04.800Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:04.800Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:04.800253+00
operator	api:07c51939-84ed-4b83-a496-403ca2080869	\\x622b77d95a6b59a1b40b9b5182ce58108cda679474558276ac46f79b65fd6a27	{"answer": {"task": {"id": "0.2.0-waiting", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: waiting", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-waiting", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:05.369Z", "depends_on": ["0.2.0-correcting"], "fix_number": 0, "idle_since": "2026-12-25T16:38:05.369Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:05.369Z", "description": null, "stop_reason": null, "waiting_for": ["0.2.0-correcting"], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:05.372256+00
(countersign)	routine:0.2.0-routine-by-hand-2ce7eb879d3b1c23ae2c5a5f8c49e5bc	\\xd30f3262cefd4f282331415df41cc437fba6216202bff4146c43759264e89d6c	{"answer": "0.2.0-routine.run-1"}	\N	f	2026-12-25 16:38:07.500976+00
ada	api:4e7e21f3-b900-48dd-aaed-fa497545a1c7	\\x26d3ea516f1918c7929478e82621a2577b0ed90a7e60dbe2a007d221633c37fe	{"answer": {"id": "0.2.0-rejected", "claim": {"id": "61123de6-ecaa-4439-9331-2a162062ead8", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:04.954Z"}, "lease": "1h", "state": "rejected", "title": "Größe: rejected", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-rejected", "assignee": null, "attempts": 1, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}], "metadata": {}, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:04.800Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:05.036Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:04.800Z", "updated_at": "2026-12-25T16:38:05.036Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": {"at": "2026-12-25T16:38:05.036Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\"", "duration_ms": 0}], "reason": null, "attempt": 1, "verdict": "FAIL", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false}, "criteria_revision": 1, "correction_task_id": "0.2.0-rejected.fix-1"}}	\N	f	2026-12-25 16:38:04.979034+00
operator	api:2b80c0d6-d926-4117-8996-5727bfe70c09	\\x2cae2b6612f932e61253295825b34dd74b9e25d34fb98e2beeb4b31350e066d4	{"answer": {"task": {"id": "0.2.0-reviewed", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: reviewed", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-reviewed", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "human_review"}], "feedback": [], "metadata": {}, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:05.086Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:05.086Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:05.086Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:05.087128+00
ada	api:9d96b69f-0c90-4970-b3d9-41050d6672a7	\\x49edf6ea3e70200d4d4add939a414e3c47338fc83c2b1a7e8ba3672a1dbac673	{"answer": {"id": "0.2.0-reviewed", "claim": {"id": "bd3e3b33-b7d6-4ae2-a06e-bec2a7c00d48", "agent": "ada", "ended": false, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:05.215Z"}, "lease": "1h", "state": "pending_review", "title": "Größe: reviewed", "hidden": false, "review": {"round": 2, "due_at": null, "errors": 0}, "runner": null, "root_id": "0.2.0-reviewed", "assignee": null, "attempts": 1, "baseline": null, "criteria": [{"type": "human_review"}], "feedback": [], "metadata": {}, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:05.086Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:05.215Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:05.086Z", "updated_at": "2026-12-25T16:38:05.292Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": {"at": "2026-12-25T16:38:05.292Z", "git": null, "checks": [{"name": "human_review #1", "type": "human_review", "status": "skipped", "critical": false, "expected": "an operator's approval", "observed": "waits for an operator"}], "reason": null, "attempt": 1, "verdict": null, "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false}, "criteria_revision": 1, "correction_task_id": null}}	0.2.0-reviewed	f	2026-12-25 16:38:05.238121+00
ada	api:861ef9af-2714-43ec-b076-4b7230909ac2	\\xf7c85f843500f3a17679440bcf708d09e51df2c402babd3c1476e1b181227fc6	{"answer": {"id": "0.2.0-fail", "claim": {"id": "3fb58381-9083-46f4-9f38-9e2f3c80b514", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2026-12-25T17:38:05.862Z", "held_since": "2026-12-25T16:38:05.862Z"}, "lease": "1h", "state": "in_progress", "title": "Größe: fail", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-fail", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 2, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:05.680Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:05.862Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:05.862Z", "updated_at": "2026-12-25T16:38:05.862Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:05.8976+00
ada	api:77645810-0756-4afc-8f5e-38383a9a84d7	\\x97358c7fc158a69bd38b5839e2b6f8b9661bb1cb4274958512ddbcad9d7221d5	{"answer": {"id": "0.2.0-fail", "claim": {"id": "3fb58381-9083-46f4-9f38-9e2f3c80b514", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:05.862Z"}, "lease": "1h", "state": "failed", "title": "Größe: fail", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-fail", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:05.680Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:05.862Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:05.862Z", "updated_at": "2026-12-25T16:38:05.960Z", "description": null, "stop_reason": "For the record.", "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:05.992539+00
ada	api:70bcc054-18fc-40e7-83c6-9f673a6f7a73	\\x60d52904a45919e143847beace76520e09d783ac6d2992ac239754eeefa420a6	{"answer": {"id": "0.2.0-block", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: block", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-block", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:06.138Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:06.419Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:06.271Z", "updated_at": "2026-12-25T16:38:06.419Z", "description": null, "stop_reason": "For the record.", "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:06.467954+00
operator	api:be3267df-a232-461f-87c6-3cc49ff02c1d	\\x4cfbc9611926d651c4703e4c1f5dc4d0f4e97fbe75253ac20e6010de8ec47ecd	{"answer": {"task": {"id": "0.2.0-cancelled", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: cancelled", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-cancelled", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:05.450Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:05.450Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:05.450Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:05.451013+00
operator	api:bd7922c0-e3d4-41a7-8edd-0546ffee1da1	\\x779c1f0671e2a4e50dd742f96fab138414bf4a205cad06fc1944de5579bf6fb5	{"answer": {"id": "0.2.0-cancelled", "claim": null, "lease": "1h", "state": "cancelled", "title": "Größe: cancelled", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-cancelled", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 2, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:05.450Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:05.450Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:05.588Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:05.624018+00
operator	api:a7d013f4-ac28-47df-b3f9-36b48aff413a	\\xedbe3cce34b9b4911f50d9960f2d08c240f55c8033012090034ef76cb483ae82	{"answer": {"task": {"id": "0.2.0-fail", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: fail", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-fail", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:05.680Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:05.680Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:05.680Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:05.680667+00
operator	api:539d732b-2f15-45e3-8d88-7f43fc91ea65	\\xd1759a2c2a6d2be685d0e3dc42c948421d70d2566ccac83026b0cd4a8ff27fd4	{"answer": {"task": {"id": "0.2.0-block", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: block", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-block", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:06.138Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:06.138Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:06.138Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:06.138451+00
ada	api:6dda5b3c-3085-4d6b-a4cd-051d58c36364	\\x2a490bda4e5c8dd89d639e0b0669ba29f9d541b1e883fc199a5becaef568ba12	{"answer": {"id": "0.2.0-block", "claim": {"id": "0dc96157-bf9d-4d53-a3b3-bbaf55ed2343", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2026-12-25T17:38:06.271Z", "held_since": "2026-12-25T16:38:06.271Z"}, "lease": "1h", "state": "in_progress", "title": "Größe: block", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-block", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "metadata": {}, "revision": 2, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:06.138Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:06.271Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:06.271Z", "updated_at": "2026-12-25T16:38:06.271Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:06.306426+00
ada	api:27a106d9-6e9e-4789-9737-3ccb9ece095c	\\xb5043eb3a9cc5e1abdef7369c0ce72f0c6d04d87b2b7296b71b740a3c7140349	{"answer": {"id": "0.2.0-held", "claim": {"id": "a9c29fc2-a68e-42d1-a2ae-6905a3db7408", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2026-12-25T17:38:07.132Z", "held_since": "2026-12-25T16:38:07.132Z"}, "lease": "1h", "state": "in_progress", "title": "Größe: held", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-held", "assignee": null, "attempts": 0, "baseline": {"taken_at": "2026-12-25T16:38:07.043Z", "warnings": [], "snapshots": ["-el0kgATRUpOw1qFo4-pWVNEqDTvEmSXr93_Z2kpA2E", "FljxnnNZ2XJniY9zgke__1AokPPhEJK_v-y1V7Nk4aQ"], "passed_before_work": false}, "criteria": [{"max": 1, "min": 1, "type": "sql_count", "delta": true, "query": "select count(*) from stock"}, {"type": "sql_unchanged", "query": "select * from stock where item = 1"}], "feedback": [], "metadata": {}, "revision": 2, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:06.664Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:07.132Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:06.725Z", "updated_at": "2026-12-25T16:38:07.132Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:07.185299+00
operator	api:2ae598c7-9ff3-49e4-bcd6-ef993a7b18d8	\\xce5341f6af35f53b772b34031d94871225721011fa357430b704b27cab237e42	{"answer": {"created": true, "routine": {"id": "0.2.0-routine", "cron": "@yearly", "agent": null, "every": null, "lease": "1h", "title": "Yearly", "missed": 0, "paused": true, "runner": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "imported": false, "metadata": {}, "warnings": [], "time_zone": "UTC", "workspace": null, "created_at": "2026-12-25T16:38:07.276Z", "depends_on": [], "description": null, "occurrences": 0, "max_attempts": 3, "current_state": null, "current_task_id": null}}}	\N	f	2026-12-25 16:38:07.276402+00
operator	api:fd31a7a8-a5c5-4f7c-b21d-efc09039b9c9	\\x22d6cfc957163aa0c3f805e14d8cfce9be12d9ba203f4680c05a5d26e7efc8df	{"answer": {"task": {"id": "0.2.0-held", "claim": null, "lease": "1h", "state": "pending", "title": "Größe: held", "hidden": false, "review": null, "runner": null, "root_id": "0.2.0-held", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"max": 1, "min": 1, "type": "sql_count", "delta": true, "query": "select count(*) from stock"}, {"type": "sql_unchanged", "query": "select * from stock where item = 1"}], "feedback": [], "metadata": {}, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:06.664Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:06.664Z", "occurrence": null, "routine_id": null, "started_at": null, "updated_at": "2026-12-25T16:38:06.664Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "max_attempts": 3, "verification": null, "criteria_revision": 1, "correction_task_id": null}, "created": true, "warnings": []}}	\N	f	2026-12-25 16:38:06.665302+00
operator	api:718ebab0-ac55-4bad-a44e-d27df3e00e93	\\x9f18646f065e525a97321241d836608be41a2b1230722c409c7e0533057011b6	{"answer": {"id": "0.2.0-routine.run-1", "agent": null, "lease": "1h", "state": "pending", "title": "Yearly", "holder": null, "runner": null, "root_id": "0.2.0-routine.run-1", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "imported": false, "metadata": {}, "worktree": null, "workspace": null, "created_at": "2026-12-25T16:38:07.514Z", "depends_on": [], "routine_id": "0.2.0-routine", "started_at": null, "updated_at": "2026-12-25T16:38:07.514Z", "description": null, "stop_reason": null, "waiting_for": [], "max_attempts": 3, "verification": null, "workflow_url": "http://127.0.0.1:46409/namespaces/default/workflows/task%3A0.2.0-routine.run-1", "attempts_left": 3, "lease_expires_at": null, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:07.775487+00
surveillance	api:sweep-139a59f6-f695.pass	\\x76aa93828fb64cee46f2fcc13f5ebdcb4c833ac81aa5f905bbd5d4d70fccdba0	{"answer": {"id": "sweep-139a59f6-f695.pass", "claim": {"id": "ce010b0d-4af9-4366-b37d-818ece99d94f", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:08.607Z"}, "lease": "1h", "state": "verified", "title": "A canary that must pass", "hidden": true, "review": null, "runner": null, "root_id": "sweep-139a59f6-f695.pass", "assignee": "surveillance", "attempts": 1, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "the canary sings"}, {"type": "no_error"}, {"max": 2, "min": 2, "type": "sql_count", "query": "select 1 + 1"}], "feedback": [], "metadata": {}, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:08.240Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:08.814Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:08.240Z", "updated_at": "2026-12-25T16:38:08.814Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["surveillance"], "ended_leases": 0, "max_attempts": 1, "verification": {"at": "2026-12-25T16:38:08.814Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "\\"The canary sings.\\"", "duration_ms": 36}, {"name": "no_error #2", "type": "no_error", "status": "pass", "critical": false, "expected": "a result without an error line or stack trace", "observed": "none", "duration_ms": 36}, {"name": "sql_count #3", "type": "sql_count", "status": "pass", "critical": false, "expected": "exactly 2", "observed": "2", "duration_ms": 22}], "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false}, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:08.658605+00
surveillance	api:sweep-139a59f6-f695.fail	\\xc11bb4a844d6d322b7052f0d781769b5621a5a60c8aea025a8267d1a321ff3f2	{"answer": {"id": "sweep-139a59f6-f695.fail", "claim": {"id": "985ceafa-90c7-48c9-85eb-f1c17699ec9b", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:08.613Z"}, "lease": "1h", "state": "rejected", "title": "A canary that must fail", "hidden": true, "review": null, "runner": null, "root_id": "sweep-139a59f6-f695.fail", "assignee": "surveillance", "attempts": 1, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "the canary sings"}, {"type": "no_error"}, {"max": 3, "min": 3, "type": "sql_count", "query": "select 1 + 1"}], "feedback": [{"name": "result_contains #1", "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\""}, {"name": "no_error #2", "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\""}, {"name": "sql_count #3", "expected": "exactly 3", "observed": "2"}], "metadata": {}, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:08.241Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:08.819Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:08.241Z", "updated_at": "2026-12-25T16:38:08.819Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["surveillance"], "ended_leases": 0, "max_attempts": 1, "verification": {"at": "2026-12-25T16:38:08.819Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\"", "duration_ms": 4}, {"name": "no_error #2", "type": "no_error", "status": "fail", "critical": false, "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\"", "duration_ms": 4}, {"name": "sql_count #3", "type": "sql_count", "status": "fail", "critical": false, "expected": "exactly 3", "observed": "2", "duration_ms": 7}], "reason": null, "attempt": 1, "verdict": "FAIL", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false}, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:08.66006+00
surveillance	api:sweep-139a59f6-f695	\\xa30d94ec87cfa03a074db8548ab5127bf5be0fdf510df7c5a74050e83240bf51	{"answer": {"id": "sweep-139a59f6-f695", "claim": {"id": "a1756273-7c1f-4b5f-a094-232e313c0ca3", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:09.117Z"}, "lease": "1h", "state": "verified", "title": "Leave nothing stuck", "hidden": true, "review": null, "runner": null, "root_id": "sweep-139a59f6-f695", "assignee": "surveillance", "attempts": 1, "baseline": null, "criteria": [{"max": 1, "min": 1, "name": "its report is stored", "type": "sql_count", "query": "select count(*) from countersign.sweeps where id = {{task_id}} and report is not null", "source": "@ledger", "critical": true}, {"max": 2, "min": 2, "name": "both canaries got their verdicts", "type": "sql_count", "query": "select count(*) from countersign.tasks\\n     where (id, state) in (({{task_id}} || '.pass', 'verified'), ({{task_id}} || '.fail', 'rejected'))", "source": "@ledger", "critical": true}, {"max": 0, "min": 0, "name": "no idle task is left unescalated", "type": "sql_count", "query": "select count(*) from countersign.sweeps s, countersign.tasks t\\n     where s.id = {{task_id}} and t.position <= s.last_position and t.updated_at < s.started_at and not t.hidden\\n       and t.state in ('pending', 'correcting', 'pending_review') and t.idle_since < s.idle_before\\n       and not exists (\\n         select from countersign.escalations e\\n         where e.task_id = t.id and coalesce(e.closed_at, 'infinity') > s.idle_before)\\n       and not exists (\\n         select from unnest(t.depends_on) needed where not exists (\\n           select from countersign.tasks named join countersign.tasks fix using (root_id)\\n           where named.id = needed and fix.state = 'verified' and fix.updated_at < s.idle_before))", "source": "@ledger", "critical": true}], "feedback": [], "metadata": {}, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2026-12-25T16:38:08.994Z", "depends_on": [], "fix_number": 0, "idle_since": "2026-12-25T16:38:09.270Z", "occurrence": null, "routine_id": null, "started_at": "2026-12-25T16:38:08.994Z", "updated_at": "2026-12-25T16:38:09.270Z", "description": null, "stop_reason": null, "waiting_for": [], "contributors": ["surveillance"], "ended_leases": 0, "max_attempts": 1, "verification": {"at": "2026-12-25T16:38:09.270Z", "git": null, "checks": [{"name": "its report is stored", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 1", "observed": "1", "duration_ms": 41}, {"name": "both canaries got their verdicts", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 2", "observed": "2", "duration_ms": 40}, {"name": "no idle task is left unescalated", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 0", "observed": "0", "duration_ms": 52}], "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false}, "criteria_revision": 1, "correction_task_id": null}}	\N	f	2026-12-25 16:38:09.140019+00
operator	api:7431553a-ce8e-4a21-bfa6-3f49d4902aff	\\x6169719825eaac5d7e7cfe89afd305d836acb7a5ace242c3b16907c3f1192e02	{"answer": {"id": "sweep-139a59f6-f695", "errors": {"ids": [], "count": 0}, "memory": {"cause": null, "embedded": 0}, "canaries": [{"ok": true, "task_id": "sweep-139a59f6-f695.pass", "expected": "verified", "observed": "verified"}, {"ok": true, "task_id": "sweep-139a59f6-f695.fail", "expected": "rejected", "observed": "rejected"}], "examined": 7, "verified": true, "escalated": {"ids": [], "count": 0}, "rechecked": {"ids": [], "count": 0}, "restarted": {"ids": [], "count": 0}, "started_at": "2026-12-25T16:38:07.895Z", "finished_at": "2026-12-25T16:38:08.988Z", "verification": {"checks": [{"name": "its report is stored", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 1", "observed": "1", "duration_ms": 41}, {"name": "both canaries got their verdicts", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 2", "observed": "2", "duration_ms": 40}, {"name": "no idle task is left unescalated", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 0", "observed": "0", "duration_ms": 52}], "verdict": "PASS"}, "routines_restored": {"ids": [], "count": 0}}}	\N	f	2026-12-25 16:38:09.427745+00
\.


--
-- Data for Name: routines; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.routines (id, job, cron, every, time_zone, paused, import_id, metadata, occurrences, revision, scheduled_revision, created_at, changed_at, deleted_at) FROM stdin;
0.2.0-routine	{"lease": "1h", "title": "Yearly", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}	@yearly	\N	UTC	t	\N	{}	1	1	1	2026-12-25 16:38:07.276402+00	2026-12-25 16:38:07.276402+00	\N
\.


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.sessions (sha256, token_id, expires_at) FROM stdin;
\.


--
-- Data for Name: snapshots; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.snapshots (digest, packed) FROM stdin;
-el0kgATRUpOw1qFo4-pWVNEqDTvEmSXr93_Z2kpA2E	H4sIAAAAAAAAA1MyVAIAyg211wMAAAA=
FljxnnNZ2XJniY9zgke__1AokPPhEJK_v-y1V7Nk4aQ	H4sIAAAAAAAAA23MOwqAMBAFwLu8SiHCfpJdzVXERrGyEPxgEXJ3wdoDzBTM97Kt14lcIEmRRzACeiZxEReOYmaczBDQeXJSH4hjZFePpJhqwLE/X/CnMhpuUesLOSRE/GoAAAA=
\.


--
-- Data for Name: submissions; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.submissions (task_id, attempt, agent, result, at, traceparent) FROM stdin;
0.2.0-verified	1	ada	alpha beta	2026-12-25 16:38:04.185+00	\N
0.2.0-correcting	1	ada	alpha	2026-12-25 16:38:04.612+00	\N
0.2.0-rejected	1	ada	nothing	2026-12-25 16:38:04.954+00	\N
0.2.0-reviewed	1	ada	See it.	2026-12-25 16:38:05.215+00	\N
sweep-139a59f6-f695.pass	1	surveillance	The canary sings.	2026-12-25 16:38:08.607+00	\N
sweep-139a59f6-f695.fail	1	surveillance	Error: all done	2026-12-25 16:38:08.613+00	\N
sweep-139a59f6-f695	1	surveillance	Examined 7 open tasks.	2026-12-25 16:38:09.117+00	\N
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
sweep-139a59f6-f695	2026-12-25 16:38:07.895+00	2026-12-25 10:38:07.895+00	11	{"id": "sweep-139a59f6-f695", "errors": {"ids": [], "count": 0}, "memory": {"cause": null, "embedded": 0}, "canaries": [{"ok": true, "task_id": "sweep-139a59f6-f695.pass", "expected": "verified", "observed": "verified"}, {"ok": true, "task_id": "sweep-139a59f6-f695.fail", "expected": "rejected", "observed": "rejected"}], "examined": 7, "escalated": {"ids": [], "count": 0}, "rechecked": {"ids": [], "count": 0}, "restarted": {"ids": [], "count": 0}, "started_at": "2026-12-25T16:38:07.895Z", "finished_at": "2026-12-25T16:38:08.988Z", "routines_restored": {"ids": [], "count": 0}}	2026-12-25 16:38:09.313141+00
\.


--
-- Data for Name: tasks; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.tasks (id, "position", revision, state, title, description, assignee, workspace, lease, criteria, criteria_revision, depends_on, attempts, max_attempts, claim, ended_leases, contributors, stop_reason, review, verification, feedback, root_id, fix_number, correction_task_id, routine_id, occurrence, import_id, metadata, hidden, idle_since, neglected, created_at, updated_at, started_at, runner, worktree, baseline) FROM stdin;
0.2.0-verified	1	3	verified	Größe: verified	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	1	3	{"id": "7f7168bf-af86-4c14-bded-fabc83d1e76d", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:04.185Z"}	0	{ada}	\N	\N	{"at": "2026-12-25T16:38:04.351Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha beta\\"", "duration_ms": 2}, {"name": "result_contains #2", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"beta\\"", "observed": "\\"alpha beta\\"", "duration_ms": 1}], "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false}	[]	0.2.0-verified	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:04.351+00	f	2026-12-25 16:38:03.89+00	2026-12-25 16:38:04.351+00	2026-12-25 16:38:03.89+00	\N	\N	\N
0.2.0-correcting	2	3	correcting	Größe: correcting	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	1	3	{"id": "9f866380-444b-45cf-9088-4def86a0143e", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2026-12-25T17:38:04.705Z", "held_since": "2026-12-25T16:38:04.705Z"}	0	{ada}	\N	\N	{"at": "2026-12-25T16:38:04.705Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\"", "duration_ms": 0}], "reason": null, "attempt": 1, "verdict": "PARTIAL", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false}	[{"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}]	0.2.0-correcting	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:04.705+00	f	2026-12-25 16:38:04.498+00	2026-12-25 16:38:04.705+00	2026-12-25 16:38:04.498+00	\N	\N	\N
0.2.0-rejected.fix-1	4	1	pending	Größe: rejected	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	0	3	\N	0	{ada}	\N	\N	\N	[{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}]	0.2.0-rejected	1	\N	\N	\N	\N	{}	f	2026-12-25 16:38:05.036+00	f	2026-12-25 16:38:05.036+00	2026-12-25 16:38:05.036+00	2026-12-25 16:38:04.8+00	\N	\N	\N
0.2.0-rejected	3	3	rejected	Größe: rejected	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	1	3	{"id": "61123de6-ecaa-4439-9331-2a162062ead8", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:04.954Z"}	0	{ada}	\N	\N	{"at": "2026-12-25T16:38:05.036Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\"", "duration_ms": 0}], "reason": null, "attempt": 1, "verdict": "FAIL", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false}	[{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}]	0.2.0-rejected	0	0.2.0-rejected.fix-1	\N	\N	\N	{}	f	2026-12-25 16:38:05.036+00	f	2026-12-25 16:38:04.8+00	2026-12-25 16:38:05.036+00	2026-12-25 16:38:04.8+00	\N	\N	\N
0.2.0-reviewed	5	3	pending_review	Größe: reviewed	\N	\N	\N	1h	[{"type": "human_review"}]	1	{}	1	3	{"id": "bd3e3b33-b7d6-4ae2-a06e-bec2a7c00d48", "agent": "ada", "ended": false, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:05.215Z"}	0	{ada}	\N	{"round": 2, "due_at": null, "errors": 0}	{"at": "2026-12-25T16:38:05.292Z", "git": null, "checks": [{"name": "human_review #1", "type": "human_review", "status": "skipped", "critical": false, "expected": "an operator's approval", "observed": "waits for an operator"}], "reason": null, "attempt": 1, "verdict": null, "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false}	[]	0.2.0-reviewed	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:05.215+00	f	2026-12-25 16:38:05.086+00	2026-12-25 16:38:05.292+00	2026-12-25 16:38:05.086+00	\N	\N	\N
0.2.0-waiting	6	1	pending	Größe: waiting	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{0.2.0-correcting}	0	3	\N	0	{}	\N	\N	\N	[]	0.2.0-waiting	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:05.369+00	f	2026-12-25 16:38:05.369+00	2026-12-25 16:38:05.369+00	\N	\N	\N	\N
0.2.0-cancelled	7	2	cancelled	Größe: cancelled	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	0	3	\N	0	{}	\N	\N	\N	[]	0.2.0-cancelled	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:05.45+00	f	2026-12-25 16:38:05.45+00	2026-12-25 16:38:05.588+00	\N	\N	\N	\N
0.2.0-fail	8	3	failed	Größe: fail	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	0	3	{"id": "3fb58381-9083-46f4-9f38-9e2f3c80b514", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:05.862Z"}	0	{ada}	For the record.	\N	\N	[]	0.2.0-fail	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:05.862+00	f	2026-12-25 16:38:05.68+00	2026-12-25 16:38:05.96+00	2026-12-25 16:38:05.862+00	\N	\N	\N
0.2.0-block	9	3	pending	Größe: block	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	0	3	\N	0	{ada}	For the record.	\N	\N	[]	0.2.0-block	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:06.419+00	f	2026-12-25 16:38:06.138+00	2026-12-25 16:38:06.419+00	2026-12-25 16:38:06.271+00	\N	\N	\N
0.2.0-held	10	2	in_progress	Größe: held	\N	\N	\N	1h	[{"max": 1, "min": 1, "type": "sql_count", "delta": true, "query": "select count(*) from stock"}, {"type": "sql_unchanged", "query": "select * from stock where item = 1"}]	1	{}	0	3	{"id": "a9c29fc2-a68e-42d1-a2ae-6905a3db7408", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2026-12-25T17:38:07.132Z", "held_since": "2026-12-25T16:38:07.132Z"}	0	{ada}	\N	\N	\N	[]	0.2.0-held	0	\N	\N	\N	\N	{}	f	2026-12-25 16:38:07.132+00	f	2026-12-25 16:38:06.664+00	2026-12-25 16:38:07.132+00	2026-12-25 16:38:06.725+00	\N	\N	{"taken_at": "2026-12-25T16:38:07.043Z", "warnings": [], "snapshots": ["-el0kgATRUpOw1qFo4-pWVNEqDTvEmSXr93_Z2kpA2E", "FljxnnNZ2XJniY9zgke__1AokPPhEJK_v-y1V7Nk4aQ"], "passed_before_work": false}
0.2.0-routine.run-1	11	1	pending	Yearly	\N	\N	\N	1h	[{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}]	1	{}	0	3	\N	0	{}	\N	\N	\N	[]	0.2.0-routine.run-1	0	\N	0.2.0-routine	1	\N	{}	f	2026-12-25 16:38:07.514+00	f	2026-12-25 16:38:07.514+00	2026-12-25 16:38:07.514+00	\N	\N	\N	\N
sweep-139a59f6-f695.pass	13	3	verified	A canary that must pass	\N	surveillance	\N	1h	[{"type": "result_contains", "pattern": "the canary sings"}, {"type": "no_error"}, {"max": 2, "min": 2, "type": "sql_count", "query": "select 1 + 1"}]	1	{}	1	1	{"id": "ce010b0d-4af9-4366-b37d-818ece99d94f", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:08.607Z"}	0	{surveillance}	\N	\N	{"at": "2026-12-25T16:38:08.814Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "\\"The canary sings.\\"", "duration_ms": 36}, {"name": "no_error #2", "type": "no_error", "status": "pass", "critical": false, "expected": "a result without an error line or stack trace", "observed": "none", "duration_ms": 36}, {"name": "sql_count #3", "type": "sql_count", "status": "pass", "critical": false, "expected": "exactly 2", "observed": "2", "duration_ms": 22}], "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false}	[]	sweep-139a59f6-f695.pass	0	\N	\N	\N	\N	{}	t	2026-12-25 16:38:08.814+00	f	2026-12-25 16:38:08.24+00	2026-12-25 16:38:08.814+00	2026-12-25 16:38:08.24+00	\N	\N	\N
sweep-139a59f6-f695.fail	12	3	rejected	A canary that must fail	\N	surveillance	\N	1h	[{"type": "result_contains", "pattern": "the canary sings"}, {"type": "no_error"}, {"max": 3, "min": 3, "type": "sql_count", "query": "select 1 + 1"}]	1	{}	1	1	{"id": "985ceafa-90c7-48c9-85eb-f1c17699ec9b", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:08.613Z"}	0	{surveillance}	\N	\N	{"at": "2026-12-25T16:38:08.819Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\"", "duration_ms": 4}, {"name": "no_error #2", "type": "no_error", "status": "fail", "critical": false, "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\"", "duration_ms": 4}, {"name": "sql_count #3", "type": "sql_count", "status": "fail", "critical": false, "expected": "exactly 3", "observed": "2", "duration_ms": 7}], "reason": null, "attempt": 1, "verdict": "FAIL", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false}	[{"name": "result_contains #1", "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\""}, {"name": "no_error #2", "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\""}, {"name": "sql_count #3", "expected": "exactly 3", "observed": "2"}]	sweep-139a59f6-f695.fail	0	\N	\N	\N	\N	{}	t	2026-12-25 16:38:08.819+00	f	2026-12-25 16:38:08.241+00	2026-12-25 16:38:08.819+00	2026-12-25 16:38:08.241+00	\N	\N	\N
sweep-139a59f6-f695	14	3	verified	Leave nothing stuck	\N	surveillance	\N	1h	[{"max": 1, "min": 1, "name": "its report is stored", "type": "sql_count", "query": "select count(*) from countersign.sweeps where id = {{task_id}} and report is not null", "source": "@ledger", "critical": true}, {"max": 2, "min": 2, "name": "both canaries got their verdicts", "type": "sql_count", "query": "select count(*) from countersign.tasks\\n     where (id, state) in (({{task_id}} || '.pass', 'verified'), ({{task_id}} || '.fail', 'rejected'))", "source": "@ledger", "critical": true}, {"max": 0, "min": 0, "name": "no idle task is left unescalated", "type": "sql_count", "query": "select count(*) from countersign.sweeps s, countersign.tasks t\\n     where s.id = {{task_id}} and t.position <= s.last_position and t.updated_at < s.started_at and not t.hidden\\n       and t.state in ('pending', 'correcting', 'pending_review') and t.idle_since < s.idle_before\\n       and not exists (\\n         select from countersign.escalations e\\n         where e.task_id = t.id and coalesce(e.closed_at, 'infinity') > s.idle_before)\\n       and not exists (\\n         select from unnest(t.depends_on) needed where not exists (\\n           select from countersign.tasks named join countersign.tasks fix using (root_id)\\n           where named.id = needed and fix.state = 'verified' and fix.updated_at < s.idle_before))", "source": "@ledger", "critical": true}]	1	{}	1	1	{"id": "a1756273-7c1f-4b5f-a094-232e313c0ca3", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2026-12-25T16:38:09.117Z"}	0	{surveillance}	\N	\N	{"at": "2026-12-25T16:38:09.270Z", "git": null, "checks": [{"name": "its report is stored", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 1", "observed": "1", "duration_ms": 41}, {"name": "both canaries got their verdicts", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 2", "observed": "2", "duration_ms": 40}, {"name": "no idle task is left unescalated", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 0", "observed": "0", "duration_ms": 52}], "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false}	[]	sweep-139a59f6-f695	0	\N	\N	\N	\N	{}	t	2026-12-25 16:38:09.27+00	f	2026-12-25 16:38:08.994+00	2026-12-25 16:38:09.27+00	2026-12-25 16:38:08.994+00	\N	\N	\N
\.


--
-- Data for Name: tokens; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.tokens (id, name, role, sha256, created_at, revoked_at) FROM stdin;
1	operator	operator	\\x255f52f4726c8b0d4d744d26d2c69f10612a5cde55dffab0e10806744c57de36	2026-12-25 16:38:01.60047+00	\N
2	ada	agent	\\x45340c9ac0915c3808febf445f0afc5c367697d5b6c33a3d76af3d4ff9f0d12c	2026-12-25 16:38:03.837761+00	\N
\.


--
-- Data for Name: verifications; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.verifications (id, task_id, attempt, criteria_revision, verdict, checks, decided_by, reason, imported, at, git, passed_before_work, heuristic) FROM stdin;
1	0.2.0-verified	1	1	PASS	[{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha beta\\"", "duration_ms": 2}, {"name": "result_contains #2", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"beta\\"", "observed": "\\"alpha beta\\"", "duration_ms": 1}]	\N	\N	f	2026-12-25 16:38:04.351+00	\N	f	f
2	0.2.0-correcting	1	1	PARTIAL	[{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\"", "duration_ms": 0}]	\N	\N	f	2026-12-25 16:38:04.705+00	\N	f	f
3	0.2.0-rejected	1	1	FAIL	[{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\"", "duration_ms": 0}]	\N	\N	f	2026-12-25 16:38:05.036+00	\N	f	f
4	0.2.0-reviewed	1	1	\N	[{"name": "human_review #1", "type": "human_review", "status": "skipped", "critical": false, "expected": "an operator's approval", "observed": "waits for an operator"}]	\N	\N	f	2026-12-25 16:38:05.292+00	\N	f	f
5	sweep-139a59f6-f695.pass	1	1	PASS	[{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "\\"The canary sings.\\"", "duration_ms": 36}, {"name": "no_error #2", "type": "no_error", "status": "pass", "critical": false, "expected": "a result without an error line or stack trace", "observed": "none", "duration_ms": 36}, {"name": "sql_count #3", "type": "sql_count", "status": "pass", "critical": false, "expected": "exactly 2", "observed": "2", "duration_ms": 22}]	\N	\N	f	2026-12-25 16:38:08.814+00	\N	f	f
6	sweep-139a59f6-f695.fail	1	1	FAIL	[{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\"", "duration_ms": 4}, {"name": "no_error #2", "type": "no_error", "status": "fail", "critical": false, "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\"", "duration_ms": 4}, {"name": "sql_count #3", "type": "sql_count", "status": "fail", "critical": false, "expected": "exactly 3", "observed": "2", "duration_ms": 7}]	\N	\N	f	2026-12-25 16:38:08.819+00	\N	f	f
7	sweep-139a59f6-f695	1	1	PASS	[{"name": "its report is stored", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 1", "observed": "1", "duration_ms": 41}, {"name": "both canaries got their verdicts", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 2", "observed": "2", "duration_ms": 40}, {"name": "no idle task is left unescalated", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 0", "observed": "0", "duration_ms": 52}]	\N	\N	f	2026-12-25 16:38:09.27+00	\N	f	f
\.


--
-- Data for Name: workers; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.workers (id, seen_at) FROM stdin;
716bf1e0-21b1-4b9a-b0c9-cc14ac45676a	2026-12-25 16:38:08.816728+00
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
-- Name: embedding_models_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.embedding_models_id_seq', 1, true);


--
-- Name: escalations_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.escalations_id_seq', 3, true);


--
-- Name: events_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.events_id_seq', 53, true);


--
-- Name: inbox_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.inbox_id_seq', 14, true);


--
-- Name: migrations_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.migrations_id_seq', 11, true);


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
-- Name: embedding_models embedding_models_name_dimensions_key; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.embedding_models
    ADD CONSTRAINT embedding_models_name_dimensions_key UNIQUE (name, dimensions);


--
-- Name: embedding_models embedding_models_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.embedding_models
    ADD CONSTRAINT embedding_models_pkey PRIMARY KEY (id);


--
-- Name: embedding_queue embedding_queue_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.embedding_queue
    ADD CONSTRAINT embedding_queue_pkey PRIMARY KEY (task_id, attempt);


--
-- Name: embeddings embeddings_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.embeddings
    ADD CONSTRAINT embeddings_pkey PRIMARY KEY (model_id, task_id, attempt);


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
-- Name: judge_usage judge_usage_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.judge_usage
    ADD CONSTRAINT judge_usage_pkey PRIMARY KEY (day);


--
-- Name: marked_tasks marked_tasks_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.marked_tasks
    ADD CONSTRAINT marked_tasks_pkey PRIMARY KEY (mark, "position");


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
-- Name: sessions sessions_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (sha256);


--
-- Name: snapshots snapshots_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.snapshots
    ADD CONSTRAINT snapshots_pkey PRIMARY KEY (digest);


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
-- Name: claims_by_agent; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX claims_by_agent ON countersign.events USING btree (actor, id) WHERE (type = 'claimed'::text);


--
-- Name: due_alerts; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX due_alerts ON countersign.alerts USING btree (channel, due_at) WHERE (delivered_at IS NULL);


--
-- Name: due_embeddings; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX due_embeddings ON countersign.embedding_queue USING btree (due_at);


--
-- Name: embeddings_of_model_1; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX embeddings_of_model_1 ON countersign.embeddings USING hnsw (((embedding)::public.halfvec(512)) public.halfvec_cosine_ops) WHERE (model_id = 1);


--
-- Name: escalations_by_task; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX escalations_by_task ON countersign.escalations USING btree (task_id);


--
-- Name: escalations_to_compare; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX escalations_to_compare ON countersign.escalations USING btree (id) WHERE ((resembles IS NULL) AND (closed_at IS NULL) AND (task_id IS NOT NULL));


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
-- Name: snapshots append_only; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON countersign.snapshots FOR EACH STATEMENT EXECUTE FUNCTION countersign.refuse_rewrite();


--
-- Name: submissions append_only; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON countersign.submissions FOR EACH STATEMENT EXECUTE FUNCTION countersign.refuse_rewrite();


--
-- Name: verifications append_only; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON countersign.verifications FOR EACH STATEMENT EXECUTE FUNCTION countersign.refuse_rewrite();


--
-- Name: tasks count_finished; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER count_finished AFTER UPDATE OF state ON countersign.tasks FOR EACH ROW WHEN (((new.state <> old.state) AND (new.state = ANY (ARRAY['verified'::text, 'rejected'::text, 'failed'::text, 'cancelled'::text])))) EXECUTE FUNCTION countersign.count_finished_task();


--
-- Name: tasks count_imported; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER count_imported AFTER INSERT ON countersign.tasks FOR EACH ROW WHEN ((new.state = ANY (ARRAY['rejected'::text, 'failed'::text, 'cancelled'::text]))) EXECUTE FUNCTION countersign.count_finished_task();


--
-- Name: submissions count_submission; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER count_submission AFTER INSERT ON countersign.submissions FOR EACH ROW EXECUTE FUNCTION countersign.count_submission();


--
-- Name: verifications count_verdict; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER count_verdict AFTER INSERT ON countersign.verifications FOR EACH ROW WHEN ((new.verdict IS NOT NULL)) EXECUTE FUNCTION countersign.count_verdict();


--
-- Name: embeddings doubt; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER doubt AFTER DELETE OR TRUNCATE ON countersign.embeddings FOR EACH STATEMENT EXECUTE FUNCTION countersign.doubt_embeddings();


--
-- Name: submissions embed; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER embed AFTER INSERT ON countersign.submissions FOR EACH ROW EXECUTE FUNCTION countersign.queue_embedding();


--
-- Name: tasks guard; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER guard BEFORE INSERT OR UPDATE ON countersign.tasks FOR EACH ROW EXECUTE FUNCTION countersign.guard_task();


--
-- Name: escalations recovery; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER recovery AFTER UPDATE OF closed_at ON countersign.escalations FOR EACH ROW WHEN (((old.closed_at IS NULL) AND (new.closed_at IS NOT NULL) AND (new.closed_by IS NULL) AND (new.subject = 'surveillance'::text))) EXECUTE FUNCTION countersign.queue_alerts('escalation.recovered');


--
-- Name: inbox require_baseline; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER require_baseline BEFORE INSERT ON countersign.inbox FOR EACH ROW WHEN ((new.agent IS NOT NULL)) EXECUTE FUNCTION countersign.require_baseline();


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
-- Name: embeddings embeddings_model_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.embeddings
    ADD CONSTRAINT embeddings_model_id_fkey FOREIGN KEY (model_id) REFERENCES countersign.embedding_models(id);


--
-- Name: embeddings embeddings_task_id_attempt_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.embeddings
    ADD CONSTRAINT embeddings_task_id_attempt_fkey FOREIGN KEY (task_id, attempt) REFERENCES countersign.submissions(task_id, attempt);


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
-- Name: sessions sessions_token_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.sessions
    ADD CONSTRAINT sessions_token_id_fkey FOREIGN KEY (token_id) REFERENCES countersign.tokens(id);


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

\unrestrict eNlkEGVCDeRXMo01eB7Ew7GSd2OaVBu59wt6QftltOPRlq3lh1ChqYRBqsN1I0K

