--
-- PostgreSQL database dump
--

\restrict OSNrN9THzHOZrtls85QUvIXM3ybdBphtEvEe3BoXKyHnqxFcnF6fKOqQth4gcdo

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
  where countersign.verified_at(needed) is null;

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
    refusal := format('wrong_state: %s has been completed already; wait for its verdict', task.id);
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
-- Name: count_turn_back(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.count_turn_back() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  insert into countersign.counters select name, labels, 1 from countersign.turn_back_counts where id = new.id;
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
    runner text,
    worktree text,
    baseline jsonb,
    workspace_from_claim boolean DEFAULT false NOT NULL,
    params jsonb DEFAULT '{}'::jsonb NOT NULL,
    date text,
    redo text DEFAULT 'auto'::text NOT NULL,
    allow_no_work boolean DEFAULT false NOT NULL,
    redo_cause text,
    commit boolean DEFAULT false NOT NULL,
    setup text,
    hidden_files text,
    redacted_at timestamp with time zone,
    labels text[] DEFAULT '{}'::text[] NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    due text,
    due_at timestamp with time zone,
    overdue boolean DEFAULT false NOT NULL,
    CONSTRAINT attempts_are_bounded CHECK (((attempts >= 0) AND (attempts <= max_attempts))),
    CONSTRAINT commits_are_checked_in_a_fresh_checkout CHECK (((NOT commit) OR (state <> 'verified'::text) OR ((verification ->> 'decided_by'::text) IS NOT NULL) OR (verification @> '{"git": {"fresh_checkout": true}}'::jsonb))),
    CONSTRAINT has_criteria CHECK (((jsonb_array_length(criteria) > 0) OR (import_id IS NOT NULL))),
    CONSTRAINT known_redo_cause CHECK ((redo_cause = ANY (ARRAY['attempt_failed'::text, 'lease_ended'::text]))),
    CONSTRAINT work_needs_a_claim CHECK (((state <> 'in_progress'::text) OR (claim IS NOT NULL)))
);


--
-- Name: latest_task(text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.latest_task(given text) RETURNS text
    LANGUAGE sql STABLE
    RETURN COALESCE((SELECT fix.id FROM (countersign.tasks named JOIN countersign.tasks fix USING (root_id)) WHERE (named.id = latest_task.given) ORDER BY fix.fix_number DESC LIMIT 1), (SELECT tasks.id FROM countersign.tasks WHERE ((tasks.routine_id = latest_task.given) AND (tasks.state = ANY (ARRAY['pending'::text, 'correcting'::text, 'in_progress'::text, 'pending_review'::text]))) ORDER BY (tasks.state = 'in_progress'::text) DESC, ((tasks.state <> 'pending_review'::text) AND (tasks.attempts < tasks.max_attempts) AND (tasks.stop_reason IS NULL) AND (tasks.redo_cause IS NULL)) DESC, tasks.occurrence DESC LIMIT 1), (SELECT tasks.id FROM countersign.tasks WHERE (tasks.routine_id = latest_task.given) ORDER BY tasks.occurrence DESC, tasks.fix_number DESC LIMIT 1));


--
-- Name: current_task(text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.current_task(id text) RETURNS text
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    RETURN COALESCE((SELECT t.id FROM countersign.tasks t WHERE ((t.id = (SELECT countersign.latest_task(current_task.id) AS latest_task)) AND (t.state = ANY (ARRAY['pending'::text, 'correcting'::text, 'in_progress'::text, 'pending_review'::text])))), id);


--
-- Name: current_task(bigint); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.current_task(id bigint) RETURNS text
    LANGUAGE sql STABLE
    RETURN countersign.current_task((id)::text);


--
-- Name: cut_over(regclass, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.cut_over(tasks regclass, map text DEFAULT ''::text) RETURNS void
    LANGUAGE plpgsql
    SET row_security TO 'off'
    AS $_$
declare
  layout countersign.task_table := countersign.layout_of(tasks, map);
  blocked text := countersign.their_word(layout.words -> 'status', 'blocked');
  fault text;
  none_is_null boolean;
begin
  perform countersign.refuse('invalid', format('%s has no column %s. Name yours in the map, as in: yours=%2$s', tasks, needed))
  from unnest(array['id', 'status', 'agent_name']) needed where (layout.columns ? needed) is not true;
  perform countersign.refuse('already_exists', format('%s has been cut over, and only one table can be', tgrelid::regclass))
  from pg_trigger where tgfoid = 'countersign.pass_on_write'::regproc and tgparentid = 0 and tgrelid <> tasks;

  -- Creating a trigger locks the table, so no write falls between the check of the rows and the commit.
  execute format('create or replace trigger countersign before insert or update or delete on %s
    for each row execute function countersign.pass_on_write()', tasks);
  execute format('create or replace trigger countersign_truncate before truncate on %s execute function countersign.pass_on_write()', tasks);
  execute format($find$
    select string_agg(format('Row %%s %%s.', our_row ->> 'id', fault), E'\n') from (
      select our_row, fault from %s t, countersign.in_our_words(to_jsonb(t.*), $1) our_row, countersign.fault_of_row(our_row, $1) fault
      where fault is not null limit 20) faults $find$, tasks) into fault using layout;
  if fault is not null then perform countersign.refuse('not_ready', format(E'%s cannot be cut over yet.\n%s', tasks, fault)); end if;

  begin
    perform set_config('countersign.updating_rows', 'on', true);
    execute format('update %1$s set %2$I = %3$L where %4$I = (select %4$I from %1$s order by %2$I::text = %5$L desc limit 1)',
      tasks, layout.columns ->> 'status', blocked, layout.columns ->> 'id', countersign.their_word(layout.words -> 'status', 'pending'));
    raise sqlstate 'CS001';
  exception
    when sqlstate 'CS001' then
    when data_exception or integrity_constraint_violation then
      perform countersign.refuse('invalid', format(
        '%s does not take the status "%s" (%s). Allow it, or name yours in the map, as in: on_hold=blocked', tasks, blocked, sqlerrm));
  end;

  -- Agents may look for work by "verification_status is null", so a table that uses null for none goes on doing so.
  if layout.columns ? 'verification_status' then
    execute format('select bool_or(%2$I is null) and bool_or(%2$I::text = %3$L) is not true from %1$s',
      tasks, layout.columns ->> 'verification_status', countersign.their_word(layout.words -> 'verification_status', 'none'))
    into none_is_null;
    if none_is_null then layout.words := jsonb_set(layout.words, array['verification_status', ''], '"none"'); end if;
  end if;

  delete from countersign.task_table;
  insert into countersign.task_table select (layout).*;
  insert into countersign.stale_rows (row_id)
  select row_id from (
    select coalesce(routine_id, root_id) from countersign.tasks t
    where not hidden and (state in ('pending', 'correcting', 'in_progress', 'pending_review')
      or import_id is not null and exists (select from countersign.events e where e.task_id = t.id and e.type <> 'imported'))
    union select id from countersign.routines where import_id is not null
  ) changed (row_id) where row_id ~ layout.id_pattern;
end $_$;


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
-- Name: end_delegations(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.end_delegations() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  update countersign.delegations d set event_id = new.id
  from countersign.tasks t
  where t.id = new.task_id and t.correction_task_id is null and d.root_id = t.root_id and d.event_id is null;
  return null;
end $$;


--
-- Name: task_table; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.task_table (
    only_row boolean DEFAULT true NOT NULL,
    columns jsonb NOT NULL,
    words jsonb NOT NULL,
    id_pattern text NOT NULL,
    CONSTRAINT task_table_only_row_check CHECK (only_row)
);


--
-- Name: fault_of_row(jsonb, countersign.task_table); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.fault_of_row(our_row jsonb, layout countersign.task_table) RETURNS text
    LANGUAGE sql STABLE
    AS $_$
select case
  when not jsonb_path_query_array(layout.words, '$.status.*') ? coalesce(our_row ->> 'status', '')
    then format('has the status "%s". Add it to the map, in that exact spelling', our_row ->> 'status')
  when not jsonb_path_query_array(layout.words, '$.verification_status.*') ? coalesce(nullif(our_row ->> 'verification_status', ''), 'none')
    then format('has the verification status "%s". Add it to the map, in that exact spelling', our_row ->> 'verification_status')
  when exists (select from countersign.routines where id = our_row ->> 'id') then null
  when not exists (select from countersign.tasks where id = our_row ->> 'id') then 'has not been imported. Import it, or delete it'
  -- The worker would overwrite such a row. Once a task has been claimed here, its row is merely behind.
  else (
    select format('has gone from %s to %s since the import. Set it back, and repeat that write after the cut-over',
      imported.data ->> 'status', our_row ->> 'status')
    from countersign.events imported join countersign.agent_tasks shown on shown.id = imported.task_id
    where imported.task_id = our_row ->> 'id' and imported.type = 'imported'
      and our_row ->> 'status' not in (imported.data ->> 'status', shown.status, 'blocked') and shown.correction_task_id is null
      and not exists (select from countersign.events e where e.task_id = shown.id and e.type in ('claimed', 'cancelled')))
end $_$;


--
-- Name: fault_of_write(jsonb, jsonb); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.fault_of_write(was jsonb, written jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN (SELECT CASE WHEN (difference.terms IS NOT NULL) THEN format('%s cannot be changed here. An operator can run: countersign task amend'::text, difference.terms) WHEN (('verification_status'::text = ANY (difference.changed)) AND ((statuses.before = statuses.after) OR (COALESCE((fault_of_write.written ->> 'verification_status'::text), ''::text) <> ALL (ARRAY[''::text, 'none'::text, 'pending_review'::text])))) THEN 'only Countersign gives a verdict. An operator can run: countersign task approve, or reject'::text WHEN ((statuses.before = statuses.after) AND (statuses.before <> ALL (ARRAY['claimed'::text, 'in_progress'::text])) AND ('agent_name'::text = ANY (difference.changed))) THEN 'it cannot be reassigned here. An operator can run: countersign task reassign'::text WHEN ((statuses.before = statuses.after) AND (statuses.before = 'done'::text) AND ('last_result'::text = ANY (difference.changed))) THEN 'it is done, so its result cannot change'::text WHEN (statuses.before = statuses.after) THEN NULL::text WHEN ((statuses.before = 'blocked'::text) AND (statuses.after = ANY (ARRAY['claimed'::text, 'in_progress'::text]))) THEN 'it waits for a dependency, an operator, its routine, or a first claim by countersign.request_claim() to take its baseline'::text WHEN (((statuses.after = 'done'::text) OR ((statuses.after = ANY (ARRAY['claimed'::text, 'in_progress'::text, 'failed'::text, 'blocked'::text])) AND (statuses.before = ANY (ARRAY['pending'::text, 'claimed'::text, 'in_progress'::text])))) IS NOT TRUE) THEN format('it cannot go from %s to %s here. An operator can run: countersign task retry, reopen or cancel'::text, statuses.before, statuses.after) WHEN ((fault_of_write.written ->> 'agent_name'::text) IS NULL) THEN 'the write has to set the name of the agent'::text ELSE NULL::text END AS "case" FROM (SELECT (fault_of_write.was ->> 'status'::text) AS "?column?", (fault_of_write.written ->> 'status'::text) AS "?column?") statuses(before, after), (SELECT array_agg(jsonb_each.key) AS array_agg, string_agg(jsonb_each.key, ', '::text) FILTER (WHERE (jsonb_each.key <> ALL (ARRAY['status'::text, 'verification_status'::text, 'agent_name'::text, 'last_result'::text, 'updated_at'::text]))) AS string_agg FROM jsonb_each(fault_of_write.written) jsonb_each(key, value) WHERE (jsonb_each.value <> (fault_of_write.was -> jsonb_each.key))) difference(changed, terms));


--
-- Name: feedback(anycompatible); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.feedback(id anycompatible) RETURNS TABLE(name text, expected text, observed text)
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
  select failed.* from countersign.tasks t, jsonb_to_recordset(t.feedback) failed (name text, expected text, observed text)
  where t.id = (select countersign.require_latest_task(concat($1))) and not t.hidden
$_$;


--
-- Name: guard_redacted_task(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.guard_redacted_task() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  if tg_op = 'INSERT' or old.state not in ('verified', 'rejected', 'failed', 'cancelled')
    or (new.state, new.attempts, new.criteria_revision, new.contributors) <> (old.state, old.attempts, old.criteria_revision, old.contributors)
    or new.criteria <> countersign.redacted_criteria(old.criteria)
    or new.verification is distinct from countersign.without_texts(old.verification) then
    raise check_violation using message = format('only a final task can be redacted, and %s has to keep its outcome', new.id);
  end if;
  return new;
end $$;


--
-- Name: guard_redaction(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.guard_redaction() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  if new is distinct from countersign.redacted(old)
    or not exists (select from countersign.events where task_id = old.task_id and type = 'redacted') then
    raise check_violation using message = format('countersign.%s is append-only, apart from a recorded redaction', tg_table_name);
  end if;
  return new;
end $$;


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
-- Name: in_our_words(jsonb, countersign.task_table); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.in_our_words(their_row jsonb, layout countersign.task_table) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    RETURN (SELECT jsonb_object_agg(named.ours, COALESCE((((in_our_words.layout).words -> named.ours) -> (in_our_words.their_row ->> named.theirs)), (in_our_words.their_row -> named.theirs))) AS jsonb_object_agg FROM jsonb_each_text((in_our_words.layout).columns) named(ours, theirs));


--
-- Name: index_labels(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.index_labels() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  if tg_op = 'UPDATE' then
    delete from countersign.task_labels where label = any (old.labels) and position = old.position;
  end if;
  insert into countersign.task_labels
  select unnest(new.labels), new.position, new.state, countersign.queue_of(new), new.priority;
  return null;
end $$;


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
    folder text,
    folder_chosen_by_agent boolean,
    old_work boolean DEFAULT false NOT NULL,
    CONSTRAINT a_pass_passed_every_check CHECK (((verdict IS DISTINCT FROM 'PASS'::text) OR (decided_by IS NOT NULL) OR ((jsonb_array_length(checks) > 0) AND (jsonb_array_length(checks) = jsonb_array_length(jsonb_path_query_array(checks, '$[*]?(@."status" == "pass")'::jsonpath)))))),
    CONSTRAINT decisions_give_a_reason CHECK (((decided_by IS NULL) OR (COALESCE(reason, ''::text) <> ''::text))),
    CONSTRAINT known_verdict CHECK ((verdict = ANY (ARRAY['PASS'::text, 'PARTIAL'::text, 'FAIL'::text])))
);


--
-- Name: is_earned(countersign.verifications); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.is_earned(v countersign.verifications) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (((v).verdict IS NOT NULL) AND (NOT (v).imported) AND (NOT (v).old_work) AND (NOT (((v).verdict = 'PASS'::text) AND (((v).checks = '[]'::jsonb) OR ((v).checks @? '$[*]?(@."status" != "pass")'::jsonpath)))));


--
-- Name: is_legal_transition(text, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.is_legal_transition(from_state text, to_state text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (to_state = ANY (CASE from_state WHEN 'pending'::text THEN ARRAY['in_progress'::text, 'cancelled'::text] WHEN 'in_progress'::text THEN ARRAY['done'::text, 'pending'::text, 'correcting'::text, 'failed'::text, 'cancelled'::text] WHEN 'done'::text THEN ARRAY['pending_review'::text, 'cancelled'::text] WHEN 'pending_review'::text THEN ARRAY['verified'::text, 'correcting'::text, 'rejected'::text, 'cancelled'::text] WHEN 'correcting'::text THEN ARRAY['in_progress'::text, 'verified'::text, 'rejected'::text, 'cancelled'::text] ELSE ARRAY[]::text[] END));


--
-- Name: is_redacting(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.is_redacting() RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (NOT (current_setting('countersign.redacting'::text, true) IS DISTINCT FROM 'on'::text));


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
-- Name: last_agent(text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.last_agent(task text) RETURNS text
    LANGUAGE sql STABLE
    RETURN COALESCE((SELECT tasks.agent FROM countersign.tasks WHERE (tasks.id = last_agent.task)), (SELECT events.actor FROM countersign.events WHERE ((events.task_id = last_agent.task) AND (events.type = 'claimed'::text)) ORDER BY events.id DESC LIMIT 1));


--
-- Name: inbox; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.inbox (
    id bigint NOT NULL,
    task_id text NOT NULL,
    agent text,
    result text,
    at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    CONSTRAINT completions_are_whole CHECK (((agent IS NULL) = (result IS NULL)))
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
    traceparent text,
    redacted boolean DEFAULT false NOT NULL
);


--
-- Name: last_submitted_task(text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.last_submitted_task(given text) RETURNS text
    LANGUAGE sql STABLE
    RETURN (WITH submitted AS NOT MATERIALIZED (SELECT t.id, t.root_id, t.routine_id, t.occurrence, t.fix_number, COALESCE((SELECT 'infinity'::timestamp with time zone AS timestamptz FROM countersign.inbox WHERE ((inbox.task_id = t.id) AND (inbox.agent IS NOT NULL))), (SELECT submissions.at FROM countersign.submissions WHERE ((submissions.task_id = t.id) AND (submissions.attempt = t.attempts)))) AS at FROM countersign.tasks t) SELECT recent.id FROM (SELECT submitted.id, submitted.root_id, submitted.routine_id, submitted.occurrence, submitted.fix_number, submitted.at FROM submitted WHERE ((submitted.root_id = (SELECT tasks.root_id FROM countersign.tasks WHERE (tasks.id = last_submitted_task.given))) AND (submitted.at IS NOT NULL)) UNION ALL (SELECT submitted.id, submitted.root_id, submitted.routine_id, submitted.occurrence, submitted.fix_number, submitted.at FROM submitted WHERE ((submitted.routine_id = last_submitted_task.given) AND (submitted.at IS NOT NULL)) ORDER BY submitted.occurrence DESC, submitted.fix_number DESC LIMIT 20)) recent ORDER BY recent.at DESC, recent.fix_number DESC LIMIT 1);


--
-- Name: layout_of(regclass, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.layout_of(tasks regclass, map text) RETURNS countersign.task_table
    LANGUAGE sql STABLE
    BEGIN ATOMIC
 WITH pairs AS (
          SELECT btrim(split_part(pair.pair, '='::text, 1)) AS theirs,
             lower(btrim(split_part(pair.pair, '='::text, 2))) AS ours
            FROM string_to_table(layout_of.map, ','::text) pair(pair)
         ), columns AS (
          SELECT DISTINCT ON (named.ours) named.ours,
             named.theirs,
             named.type,
             named.is_mapped
            FROM ( SELECT COALESCE(pairs.ours, regexp_replace(plain.plain, '^(cron_(schedule|expression|expr|string|spec)|(schedule|recurrence|recurring)_cron)$'::text, 'cron'::text)) AS ours,
                     pg_attribute.attname AS theirs,
                     pg_attribute.atttypid AS type,
                     (pairs.ours IS NOT NULL) AS is_mapped
                    FROM ((pg_attribute
                      CROSS JOIN LATERAL lower(regexp_replace(regexp_replace((pg_attribute.attname)::text, '([a-z])([A-Z])'::text, '\1_\2'::text, 'g'::text), '[\s-]+'::text, '_'::text, 'g'::text)) plain(plain))
                      LEFT JOIN pairs ON ((((lower(pairs.theirs) = lower((pg_attribute.attname)::text)) OR (lower(pairs.theirs) = plain.plain)) AND (pairs.ours <> ALL (ARRAY['pending'::text, 'claimed'::text, 'in_progress'::text, 'done'::text, 'failed'::text, 'cancelled'::text, 'blocked'::text, 'none'::text, 'pending_review'::text, 'verified'::text, 'correcting'::text, 'rejected'::text])))))
                   WHERE ((pg_attribute.attrelid = (layout_of.tasks)::oid) AND (pg_attribute.attnum > 0) AND (NOT pg_attribute.attisdropped))) named
           WHERE (named.ours = ANY (ARRAY['id'::text, 'title'::text, 'description'::text, 'agent_name'::text, 'status'::text, 'verification_status'::text, 'acceptance_criteria'::text, 'last_result'::text, 'updated_at'::text, 'cron'::text, 'every'::text, 'time_zone'::text, 'depends_on'::text, 'workspace'::text, 'runner'::text, 'max_attempts'::text, 'lease'::text, 'params'::text]))
           ORDER BY named.ours, named.is_mapped DESC
         ), words AS (
          SELECT kinds.name,
             (jsonb_object(kinds.known, kinds.known) || COALESCE(( SELECT jsonb_object_agg(pairs.theirs, pairs.ours) AS jsonb_object_agg
                    FROM pairs
                   WHERE (pairs.ours = ANY (kinds.known))), '{}'::jsonb)) AS meanings
            FROM ( VALUES ('status'::text,ARRAY['pending'::text, 'claimed'::text, 'in_progress'::text, 'done'::text, 'failed'::text, 'cancelled'::text, 'blocked'::text]), ('verification_status'::text,ARRAY['none'::text, 'pending_review'::text, 'verified'::text, 'correcting'::text, 'rejected'::text])) kinds(name, known)
         )
  SELECT true,
     ( SELECT jsonb_object_agg(columns.ours, columns.theirs) AS jsonb_object_agg
            FROM columns) AS jsonb_object_agg,
     ( SELECT jsonb_object_agg(words.name, words.meanings) AS jsonb_object_agg
            FROM words) AS jsonb_object_agg,
     ( SELECT
                 CASE
                     WHEN (columns.type = ANY (ARRAY[('smallint'::regtype)::oid, ('integer'::regtype)::oid, ('bigint'::regtype)::oid, ('numeric'::regtype)::oid])) THEN '^(0|-?[1-9][0-9]*)$'::text
                     WHEN (columns.type = ('uuid'::regtype)::oid) THEN '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'::text
                     ELSE '.'::text
                 END AS "case"
            FROM columns
           WHERE (columns.ours = 'id'::text)) AS "case";
END;


--
-- Name: reads_only_result(jsonb); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.reads_only_result(criteria jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (NOT (criteria @? '$[*]?(!(exists (@."traits"."reads_only_result") || !(exists (@."traits")) && ((@."type" == "result_contains" || @."type" == "no_error") || @."type" == "json_schema" && !(exists (@."path")))))'::jsonpath));


--
-- Name: looks_at_nothing(jsonb); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.looks_at_nothing(criteria jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (NOT (EXISTS (SELECT FROM jsonb_array_elements(looks_at_nothing.criteria) c(value) WHERE ((NOT countersign.reads_only_result(jsonb_build_array(c.value))) AND (NOT COALESCE(CASE WHEN (c.value ? 'traits'::text) THEN (c.value @> '{"traits": {"looks_at_nothing": true}}'::jsonb) WHEN ((c.value ->> 'type'::text) = ANY (ARRAY['sql_count'::text, 'sql_unchanged'::text])) THEN ((c.value ->> 'query'::text) !~* '\m(from|table)\M|\w\s*\('::text) WHEN ((c.value ->> 'type'::text) = 'command'::text) THEN ((c.value ->> 'run'::text) ~ '^\s*(true|:|exit 0|echo [\w ]*)\s*$'::text) ELSE NULL::boolean END, false))))));


--
-- Name: mark_row_stale(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.mark_row_stale() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
declare
  pattern text := (select id_pattern from countersign.task_table);
begin
  if pattern is null then return null; end if;
  insert into countersign.stale_rows (row_id)
  select row_id from (
    select coalesce(new.routine_id, new.root_id)
    union select coalesce(routine_id, root_id) from countersign.tasks
    where new.state = 'verified' and depends_on <> '{}'
      and depends_on && array(select fix.id from countersign.tasks fix where fix.root_id = new.root_id)
  ) changed (row_id) where row_id ~ pattern;
  return null;
end $$;


--
-- Name: marks_of(countersign.tasks); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.marks_of(t countersign.tasks) RETURNS text[]
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN ((t).state = 'cancelled'::text) THEN '{}'::text[] ELSE array_remove(ARRAY[CASE WHEN ((t).agent IS NULL) THEN 'no_agent'::text ELSE NULL::text END, CASE WHEN ((t).criteria = '[]'::jsonb) THEN 'no_criteria'::text WHEN countersign.reads_only_result((t).criteria) THEN 'only_own_words'::text WHEN (((t).criteria @? '$[*]?(exists (@."traits"."looks_at_nothing") || !(exists (@."traits")))'::jsonpath) AND countersign.looks_at_nothing((t).criteria)) THEN 'looks_at_nothing'::text ELSE NULL::text END, CASE WHEN (((t).state = 'verified'::text) AND ((t).verification @> '{"heuristic": true}'::jsonb)) THEN 'heuristic_passes'::text ELSE NULL::text END, CASE WHEN (((t).baseline @> '{"passed_before_work": true}'::jsonb) AND (NOT (t).allow_no_work)) THEN 'passed_before_work'::text ELSE NULL::text END, CASE WHEN ((t).verification @> '{"folder_chosen_by_agent": true}'::jsonb) THEN 'folder_chosen_by_agent'::text ELSE NULL::text END], NULL::text) END;


--
-- Name: needs_baseline(jsonb); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.needs_baseline(criteria jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (criteria @? '$[*]?(exists (@."traits"."baseline") || !(exists (@."traits")) && ((((@."type" == "junit" || @."type" == "sql_unchanged") || @."type" == "files_unchanged") || @."type" == "sql_count" && @."delta" == true) || @."type" == "file_exists" && @."fresh" == true))'::jsonpath);


--
-- Name: needs_workspace(jsonb); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.needs_workspace(criteria jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (criteria @? '$[*]?(exists (@."traits"."needs_workspace") || !(exists (@."traits")) && (((((@."type" == "file_exists" || @."type" == "files_unchanged") || @."type" == "command") || @."type" == "junit") || @."type" == "json_schema" && exists (@."path")) || @."type" == "llm_eval" && exists (@."evidence"."files"[*])))'::jsonpath);


--
-- Name: pass_on_write(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.pass_on_write() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  layout countersign.task_table := (select t from countersign.task_table t);
  was jsonb;
  written jsonb;
  fault text;
  task text;
  agent text;
  status text;
begin
  if current_setting('countersign.updating_rows', true) = 'on' then return new; end if;
  if tg_op = 'INSERT' then
    perform countersign.refuse('forbidden', format('%s takes no new rows since its cut-over. Create the task with countersign.request_create()', tg_table_name));
  elsif tg_op <> 'UPDATE' then
    perform countersign.refuse('forbidden', format('%s keeps its rows since its cut-over. An operator can run: countersign task cancel', tg_table_name));
  end if;

  was := countersign.in_our_words(to_jsonb(old), layout);
  written := countersign.in_our_words(to_jsonb(new), layout);
  fault := countersign.fault_of_write(was, written);
  if fault is not null then
    perform countersign.refuse('forbidden', format('row %s of %s: %s', was ->> 'id', tg_table_name, fault));
  end if;
  agent := written ->> 'agent_name';
  status := written ->> 'status';
  if status = was ->> 'status' and status not in ('claimed', 'in_progress') then return new; end if;
  task := countersign.require_latest_task(was ->> 'id');

  if status = 'done' then
    perform countersign.complete_task(task, coalesce(written ->> 'last_result', ''), agent);
    if layout.columns ? 'verification_status' then
      new := jsonb_populate_record(new, jsonb_build_object(
        layout.columns ->> 'verification_status', countersign.their_word(layout.words -> 'verification_status', 'pending_review')));
    end if;
  elsif was ->> 'status' = 'pending' or status in ('failed', 'blocked') then
    begin
      perform countersign.require_workable(task, agent);
    exception when object_not_in_prerequisite_state then
      if sqlerrm not like 'already_claimed:%' or status in ('failed', 'blocked') then raise; end if;
      -- An agent that loses the race for a row expects to update none, and not an error.
      raise warning '%', sqlerrm;
      return null;
    end;
    if was ->> 'status' = 'pending' then
      perform countersign.queue_request('claim', agent, task, jsonb_build_object('started_at', now()), true);
    end if;
    if status in ('failed', 'blocked') then
      perform countersign.queue_request(case status when 'failed' then 'fail' else 'block' end, agent, task, jsonb_build_object(
        'reason', coalesce(nullif(left(btrim(written ->> 'last_result', E' \t\r\n'), 5000), ''), 'It gave no reason.')), true);
    end if;
  elsif agent is distinct from was ->> 'agent_name' then
    perform countersign.refuse('already_claimed', format('%s is held by %s', task, was ->> 'agent_name'));
  elsif not exists (select from countersign.sql_requests where task_id = task and outcome is null and from_table) then
    perform countersign.queue_request('heartbeat', agent, task, '{}', true);
  end if;
  insert into countersign.stale_rows (row_id) values (was ->> 'id');
  return new;
end $$;


--
-- Name: pause(timestamp with time zone); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.pause(since timestamp with time zone) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  if pg_current_xact_id_if_assigned() is not null then
    perform countersign.refuse('invalid', 'commit first, and then wait: no worker sees what this transaction has written');
  elsif current_setting('transaction_isolation') in ('repeatable read', 'serializable') then
    perform countersign.refuse('invalid', 'wait at the isolation level read committed: this transaction sees no later commit');
  end if;
  perform pg_sleep(case when clock_timestamp() < since + interval '5 seconds' then 0.05 else 0.5 end);
end $$;


--
-- Name: protect_queued_claim(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.protect_queued_claim() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  perform countersign.refuse('already_claimed', format('%s is held by %s', task_id, actor)) from countersign.sql_requests
  where task_id = new.task_id and outcome is null and from_table and action = 'claim' and actor <> new.agent;
  return new;
end $$;


--
-- Name: queue_alerts(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.queue_alerts() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  insert into countersign.alerts (channel, escalation_id, type, task_id, agent)
  select name, new.id, tg_argv[0], new.task_id, countersign.last_agent(new.task_id) from countersign.alert_channels;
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
-- Name: queue_of(countersign.tasks); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.queue_of(t countersign.tasks) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (((t).state = ANY (ARRAY['pending'::text, 'correcting'::text, 'in_progress'::text])) AND (NOT (t).hidden) AND ((t).stop_reason IS NULL) AND ((t).redo_cause IS NULL) AND ((t).attempts < (t).max_attempts)) THEN COALESCE((t).assignee, ''::text) ELSE NULL::text END;


--
-- Name: queue_request(text, text, text, jsonb, boolean); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.queue_request(action text, actor text, task_id text, body jsonb, from_table boolean DEFAULT false) RETURNS uuid
    LANGUAGE plpgsql
    AS $_$
declare
  request uuid;
begin
  if (actor ~ '^[[:alnum:]_][[:alnum:]_ .@:/-]{0,127}$') is not true then
    perform countersign.refuse('invalid', 'a name has letters, digits, spaces and . _ - @ : /, at most 128');
  elsif action not in ('next', 'create') and (length(task_id) between 1 and 150) is not true then
    perform countersign.refuse('invalid', 'the first argument is the id of a task');
  elsif jsonb_typeof(body) is distinct from 'object' then
    perform countersign.refuse('invalid', 'a task, or the options, must be a JSON object');
  elsif octet_length(body::text) > 2048 * 1024 then
    perform countersign.refuse('too_large', 'the request is over 2 MiB');
  end if;
  insert into countersign.sql_requests (action, actor, task_id, body, from_table)
  values (action, actor, task_id, body, from_table) returning id into request;
  return request;
end $_$;


--
-- Name: queue_task_alerts(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.queue_task_alerts() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  insert into countersign.alerts (channel, type, at, event_id, task_id, agent, correction_task_id)
  select s.channel, s.type, new.at, new.id, t.id, countersign.last_agent(t.id), t.correction_task_id
  from countersign.alert_subscriptions s, countersign.tasks t
  where t.id = new.task_id and not t.hidden
    and (s.type = 'task.' || new.to_state or (s.type = 'task.verdict' and new.type in ('verdict', 'approved', 'rejected')))
  order by s.type <> 'task.verdict';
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
-- Name: turn_back_counts; Type: VIEW; Schema: countersign; Owner: -
--

CREATE VIEW countersign.turn_back_counts AS
 SELECT e.id,
    counted.name,
    counted.labels
   FROM (countersign.events e
     JOIN countersign.tasks t ON ((t.id = e.task_id))),
    LATERAL ( SELECT 'claims'::text AS "?column?",
            ARRAY[e.actor, 'turned_back'::text] AS "array"
        UNION ALL
         SELECT 'first_tries'::text,
            ARRAY[e.actor, 'turned_back'::text] AS "array"
          WHERE ((e.data @> '{"attempt": 1}'::jsonb) AND (t.fix_number = 0) AND (NOT (EXISTS ( SELECT
                   FROM countersign.events earlier
                  WHERE ((earlier.task_id = e.task_id) AND (earlier.id < e.id) AND (earlier.type = 'turned_back'::text))))))) counted(name, labels)
  WHERE ((e.type = 'turned_back'::text) AND (NOT t.hidden));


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
         SELECT 'claims'::text,
            ARRAY[s.agent, v.verdict] AS "array"
          WHERE (NOT (EXISTS ( SELECT
                   FROM countersign.verifications earlier
                  WHERE ((earlier.task_id = v.task_id) AND (earlier.attempt = v.attempt) AND (earlier.id < v.id) AND countersign.is_earned(earlier.*)))))
        UNION ALL
         SELECT 'first_tries'::text,
            ARRAY[s.agent, v.verdict] AS "array"
          WHERE ((v.attempt = 1) AND (t.fix_number = 0) AND (NOT (EXISTS ( SELECT
                   FROM countersign.verifications earlier
                  WHERE ((earlier.task_id = v.task_id) AND (earlier.id < v.id) AND countersign.is_earned(earlier.*))))) AND (NOT (EXISTS ( SELECT
                   FROM countersign.events e
                  WHERE ((e.task_id = v.task_id) AND (e.type = 'turned_back'::text) AND (e.data @> '{"attempt": 1}'::jsonb))))))) counted(name, labels)
  WHERE (countersign.is_earned(v.*) AND (NOT t.hidden));


--
-- Name: recount(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.recount() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 DELETE FROM countersign.counters
   WHERE (counters.name = ANY (ARRAY['finished'::text, 'marked'::text, 'earned'::text, 'claims'::text, 'first_tries'::text, 'submissions'::text]));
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
          SELECT turn_back_counts.name,
             turn_back_counts.labels,
             count(*) AS count
            FROM countersign.turn_back_counts
           GROUP BY turn_back_counts.name, turn_back_counts.labels
         UNION ALL
          SELECT 'submissions'::text,
             '{}'::text[],
             COALESCE(sum(tasks.attempts), (0)::bigint) AS "coalesce"
            FROM countersign.tasks
           WHERE (NOT tasks.hidden);
END;


--
-- Name: redacted(countersign.events); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.redacted(old countersign.events) RETURNS countersign.events
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  if old.type in ('redacted', 'history_deleted') then return old; end if;
  -- These summaries have only names, ids and times.
  if old.type not in ('created', 'imported', 'claimed', 'resumed', 'submitted', 'review_started', 'approval_requested',
    'correction_created', 'lease_ended', 'claim_overdue', 'overdue', 'wait_ended', 'superseded', 'escalated') then
    old.summary := format('%s: [redacted]', coalesce(old.data ->> 'verdict', replace(initcap(left(old.type, 1)) || substr(old.type, 2), '_', ' ')));
  end if;
  old.data := countersign.without_texts(old.data) || case
    when old.type in ('escalated', 'escalation_closed') then jsonb_build_object('reason', old.data -> 'reason') else '{}'
  end;
  return old;
end $$;


--
-- Name: redacted(countersign.submissions); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.redacted(old countersign.submissions) RETURNS countersign.submissions
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  old.result := '[redacted]';
  old.redacted := true;
  return old;
end $$;


--
-- Name: redacted(countersign.verifications); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.redacted(old countersign.verifications) RETURNS countersign.verifications
    LANGUAGE plpgsql IMMUTABLE
    AS $$
begin
  old.checks := countersign.without_texts(old.checks);
  old.git := countersign.without_texts(old.git);
  if old.reason is not null then old.reason := '[redacted]'; end if;
  if old.folder is not null then old.folder := '[redacted]'; end if;
  return old;
end $$;


--
-- Name: redacted_criteria(jsonb); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.redacted_criteria(criteria jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    RETURN (SELECT COALESCE(jsonb_agg(jsonb_strip_nulls(jsonb_build_object('type', (given.criterion -> 'type'::text), 'critical', (given.criterion -> 'critical'::text), 'traits', jsonb_build_object('expected', '[redacted]', 'reads_only_result', NULLIF(own_words.own_words, false), 'looks_at_nothing', NULLIF(((NOT own_words.own_words) AND countersign.looks_at_nothing(jsonb_build_array(given.criterion))), false)))) ORDER BY given.number), '[]'::jsonb) AS "coalesce" FROM jsonb_array_elements(redacted_criteria.criteria) WITH ORDINALITY given(criterion, number), LATERAL countersign.reads_only_result(jsonb_build_array(given.criterion)) own_words(own_words));


--
-- Name: refuse(text, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.refuse(code text, message text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  raise using message = format('%s: %s', code, message), errcode = case code
    when 'invalid' then 'invalid_parameter_value'
    when 'too_large' then 'program_limit_exceeded'
    when 'not_found' then 'no_data_found'
    else 'object_not_in_prerequisite_state'
  end;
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


--
-- Name: refuse_until_retry(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.refuse_until_retry() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  if exists (
    select from countersign.tasks t
    where t.id = new.task_id and t.redo = 'manual' and (
      t.redo_cause = 'attempt_failed'
      or (t.redo_cause = 'lease_ended' or (t.claim ->> 'expires_at')::timestamptz <= clock_timestamp())
        and t.claim ->> 'agent' is distinct from new.agent)
  ) then
    raise object_not_in_prerequisite_state using
      message = format('not_ready: %s has redo: manual, and waits for an operator''s retry', new.task_id);
  end if;
  return new;
end $$;


--
-- Name: request_block(anycompatible, text, text, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.request_block(id anycompatible, reason text, agent text, claim_id text DEFAULT NULL::text) RETURNS uuid
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select countersign.queue_request('block', agent, concat(id), jsonb_strip_nulls(jsonb_build_object('reason', reason, 'claim_id', claim_id)))
$$;


--
-- Name: request_claim(anycompatible, text, jsonb); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.request_claim(id anycompatible, agent text, options jsonb DEFAULT '{}'::jsonb) RETURNS uuid
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$ select countersign.queue_request('claim', agent, concat(id), options) $$;


--
-- Name: request_create(jsonb, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.request_create(task jsonb, author text) RETURNS uuid
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$ select countersign.queue_request('create', author, null, task) $$;


--
-- Name: request_fail(anycompatible, text, text, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.request_fail(id anycompatible, reason text, agent text, claim_id text DEFAULT NULL::text) RETURNS uuid
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
  select countersign.queue_request('fail', agent, concat(id), jsonb_strip_nulls(jsonb_build_object('reason', reason, 'claim_id', claim_id)))
$$;


--
-- Name: request_heartbeat(anycompatible, text, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.request_heartbeat(id anycompatible, agent text, claim_id text DEFAULT NULL::text) RETURNS uuid
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$ select countersign.queue_request('heartbeat', agent, concat(id), jsonb_strip_nulls(jsonb_build_object('claim_id', claim_id))) $$;


--
-- Name: request_next(text, jsonb); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.request_next(agent text, options jsonb DEFAULT '{}'::jsonb) RETURNS uuid
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$ select countersign.queue_request('next', agent, null, options) $$;


--
-- Name: require_baseline(); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.require_baseline() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
  if exists (
    select from countersign.tasks t
    where t.id = new.task_id and t.started_at is null and t.state in ('pending', 'correcting')
      and (t.commit or countersign.needs_baseline(t.criteria))
  ) then
    raise object_not_in_prerequisite_state using
      message = format('claim_required: %s compares with how things were before the work', new.task_id),
      hint = 'Claim it first, with: countersign task claim';
  end if;
  return new;
end $$;


--
-- Name: require_latest_task(text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.require_latest_task(given text) RETURNS text
    LANGUAGE plpgsql
    AS $$
declare
  latest text := countersign.latest_task(given);
begin
  if latest is not null then return latest; end if;
  if exists (select from countersign.routines where id = given and deleted_at is null) then
    perform countersign.refuse('not_ready', format('the routine %s has not fired yet', given));
  end if;
  perform countersign.refuse('not_found', format('there is no task %s', left(given, 150)));
end $$;


--
-- Name: require_workable(text, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.require_workable(task_id text, agent text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
  perform countersign.complete_task(task_id, '', agent);
  raise sqlstate 'CS001';
exception when sqlstate 'CS001' then
end $$;


--
-- Name: resolve_task_id(text, text, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.resolve_task_id(given text, worker text, claim_id text) RETURNS text
    LANGUAGE sql STABLE
    RETURN COALESCE((SELECT tasks.id FROM countersign.tasks WHERE (tasks.id = resolve_task_id.given)), (SELECT tasks.id FROM countersign.tasks WHERE ((tasks.routine_id = resolve_task_id.given) AND (resolve_task_id.claim_id IS NOT NULL) AND ((tasks.claim ->> 'id'::text) = resolve_task_id.claim_id))), (SELECT tasks.id FROM countersign.tasks WHERE ((tasks.routine_id = resolve_task_id.given) AND (tasks.state = 'in_progress'::text) AND (tasks.agent = resolve_task_id.worker)) ORDER BY tasks.occurrence DESC LIMIT 1), (SELECT tasks.id FROM countersign.tasks WHERE (tasks.routine_id = resolve_task_id.given) ORDER BY tasks.occurrence DESC, tasks.fix_number DESC LIMIT 1));


--
-- Name: search_text(text, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.search_text(id text, title text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN lower(((id || '
'::text) || "left"(title, 500)));


--
-- Name: tasks_named_in(jsonb); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.tasks_named_in(outcome jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    RETURN ((((((jsonb_path_query_array(outcome, '$."task_id"'::jsonpath) || jsonb_path_query_array(outcome, '$."answer"."id"'::jsonpath)) || jsonb_path_query_array(outcome, '$."answer"."task_id"'::jsonpath)) || jsonb_path_query_array(outcome, '$."answer"."task"."id"'::jsonpath)) || jsonb_path_query_array(outcome, '$."answer"."items"[*]?(exists (@."outcome") || exists (@."differences"))."id"'::jsonpath)) || jsonb_path_query_array(outcome, 'strict $."answer"."items".**."task_id"'::jsonpath, silent => true)) || (CASE WHEN (outcome @? '$."answer"?(exists (@."checks") && !(exists (@."task_id")))'::jsonpath) THEN '[""]'::text ELSE '[]'::text END)::jsonb);


--
-- Name: their_word(jsonb, text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.their_word(words jsonb, ours text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN (SELECT jsonb_each_text.key FROM jsonb_each_text(their_word.words) jsonb_each_text(key, value) WHERE (jsonb_each_text.value = their_word.ours) ORDER BY (jsonb_each_text.key = their_word.ours), (jsonb_each_text.key COLLATE "C") LIMIT 1);


--
-- Name: trigrams(text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.trigrams(words text) RETURNS text[]
    LANGUAGE sql IMMUTABLE STRICT COST 1000 PARALLEL SAFE
    RETURN ARRAY(SELECT substr(trigrams.words, start.start, 3) AS substr FROM generate_series(1, (length(trigrams.words) - 2)) start(start));


--
-- Name: verified_at(text); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.verified_at(task_id text) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    RETURN (SELECT max(fix.updated_at) AS max FROM (countersign.tasks named JOIN countersign.tasks fix USING (root_id)) WHERE ((named.id = verified_at.task_id) AND (fix.state = 'verified'::text)));


--
-- Name: wait_for_answer(uuid, interval, boolean); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.wait_for_answer(request uuid, timeout interval DEFAULT '00:01:30'::interval, label boolean DEFAULT true) RETURNS TABLE(id text, title text, description text, state text, claim_id text, briefing text, task jsonb)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  since timestamptz := clock_timestamp();
  outcome jsonb;
begin
  loop
    select r.outcome into outcome from countersign.sql_requests r where r.id = request;
    if not found then
      perform countersign.refuse('not_found', 'there is no such request. It was not committed, or was answered over an hour ago');
    end if;
    exit when outcome is not null;
    if (clock_timestamp() < since + timeout) is not true then
      perform countersign.refuse('unavailable', 'no answer yet. See that a worker is running, and wait for the same request again');
    end if;
    perform countersign.pause(since);
  end loop;

  if outcome ? 'refusal' then
    perform countersign.refuse(outcome #>> '{refusal,code}', outcome #>> '{refusal,message}');
  end if;
  task := nullif(outcome #> '{answer,task}', 'null');
  if task is null then return; end if;
  -- The root's id stays the right label through correction tasks.
  if label and task ? 'claim_id' then perform set_config('countersign.task', task ->> 'root_id', false); end if;
  return query select task ->> 'id', task ->> 'title', task ->> 'description', task ->> 'state', task ->> 'claim_id',
    outcome #>> '{answer,briefing}', task;
end $$;


--
-- Name: wait_for_verdict(anycompatible, interval); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.wait_for_verdict(task_id anycompatible, timeout interval DEFAULT '00:01:30'::interval) RETURNS TABLE(id text, verification_status text, feedback jsonb, next_task text)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
declare
  since timestamptz := clock_timestamp();
  given text := concat(task_id);
  submitted text := coalesce(countersign.last_submitted_task(given), countersign.require_latest_task(given));
  is_checking boolean;
begin
  loop
    -- One statement, so that the answer is from one moment.
    select shown.id, shown.verification_status, shown.feedback,
      case when turn.status in ('pending', 'in_progress') and last.attempts < last.max_attempts and last.stop_reason is null
        and not exists (select from unnest(last.depends_on) needed where countersign.verified_at(needed) is null) then last.id end,
      queued.id is not null or t.state = 'pending_review' and t.review ->> 'due_at' is not null
        and (t.verification is null or t.review ? 'waiting' or (t.review ->> 'due_at')::timestamptz < since + timeout)
    into id, verification_status, feedback, next_task, is_checking
    from countersign.tasks t
    join countersign.agent_tasks shown on shown.id = t.id
    left join countersign.inbox queued on queued.task_id = t.id and queued.agent is not null
    join countersign.tasks last on last.id = (select countersign.latest_task(submitted))
    join countersign.agent_tasks turn on turn.id = last.id
    where t.id = submitted;
    if not found then perform countersign.refuse('not_found', format('there is no task %s', given)); end if;
    exit when (is_checking and clock_timestamp() < since + timeout) is not true;
    perform countersign.pause(since);
  end loop;
  return next;
end $$;


--
-- Name: without_texts(jsonb); Type: FUNCTION; Schema: countersign; Owner: -
--

CREATE FUNCTION countersign.without_texts(given jsonb) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $_$
begin
  return case jsonb_typeof(given)
    when 'string' then '"[redacted]"'
    when 'array' then (
      select coalesce(jsonb_agg(countersign.without_texts(item) order by number), '[]')
      from jsonb_array_elements(given) with ordinality items (item, number))
    when 'object' then (
      select coalesce(jsonb_object_agg(key, case
        when key in ('warnings', 'snapshots', 'reasons') then '[]'
        when key ~ '(^|_)(at|by|status|until)$'
          or key in ('type', 'verdict', 'code', 'model', 'head', 'tree', 'commit', 'task_id', 'corrects', 'agent', 'from', 'to')
          then value
        else countersign.without_texts(value)
      end), '{}')
      -- These can have a user's own keys.
      from jsonb_each(given - '{spec,before,after,changes,diff,uncommitted}'::text[]))
    else given
  end;
end $_$;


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
    (v.heuristic IS TRUE) AS heuristic,
    v.folder,
    (v.folder_chosen_by_agent IS TRUE) AS folder_chosen_by_agent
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
            WHEN ((queued.id IS NOT NULL) OR (t.state = ANY (ARRAY['pending_review'::text, 'verified'::text, 'rejected'::text]))) THEN 'done'::text
            WHEN (t.redo_cause IS NOT NULL) THEN 'blocked'::text
            WHEN (t.state = 'correcting'::text) THEN 'pending'::text
            ELSE t.state
        END AS status,
        CASE
            WHEN ((queued.id IS NOT NULL) OR ((t.redo_cause IS NOT NULL) AND (t.state = 'correcting'::text))) THEN 'pending_review'::text
            WHEN (t.state = ANY (ARRAY['pending_review'::text, 'verified'::text, 'rejected'::text, 'correcting'::text])) THEN t.state
            WHEN ((t.state = 'in_progress'::text) AND (t.attempts > 0)) THEN 'correcting'::text
            ELSE 'none'::text
        END AS verification_status,
    ( SELECT COALESCE(jsonb_agg((given.criterion - 'traits'::text) ORDER BY given.number), '[]'::jsonb) AS "coalesce"
           FROM jsonb_array_elements(t.criteria) WITH ORDINALITY given(criterion, number)) AS acceptance_criteria,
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
    t.updated_at,
    t.params,
    COALESCE(t.date, to_char((t.created_at AT TIME ZONE 'UTC'::text), 'YYYY-MM-DD'::text)) AS date,
    t.labels,
    t.priority,
    t.due_at
   FROM ((countersign.tasks t
     LEFT JOIN countersign.submissions s ON (((s.task_id = t.id) AND (s.attempt = t.attempts))))
     LEFT JOIN countersign.inbox queued ON (((queued.task_id = t.id) AND (queued.agent IS NOT NULL) AND (t.state = ANY (ARRAY['pending'::text, 'in_progress'::text, 'correcting'::text])))))
  WHERE (NOT t.hidden);


--
-- Name: alert_channels; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.alert_channels (
    name text NOT NULL,
    not_before timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: alert_subscriptions; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.alert_subscriptions (
    channel text NOT NULL,
    type text NOT NULL,
    renewed_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: alerts; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.alerts (
    id bigint NOT NULL,
    message_id uuid DEFAULT gen_random_uuid() NOT NULL,
    channel text NOT NULL,
    escalation_id bigint,
    type text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    last_error text,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    delivered_at timestamp with time zone,
    event_id bigint,
    task_id text,
    agent text,
    correction_task_id text,
    CONSTRAINT has_one_cause CHECK (((escalation_id IS NULL) <> (event_id IS NULL))),
    CONSTRAINT known_type CHECK ((type = ANY (ARRAY['escalation.opened'::text, 'escalation.recovered'::text, 'task.verdict'::text, 'task.verified'::text, 'task.rejected'::text, 'task.failed'::text, 'task.cancelled'::text])))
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
-- Name: awaited_runs; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.awaited_runs (
    workflow_id text NOT NULL,
    awaited_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: delegations; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.delegations (
    workflow_id text NOT NULL,
    signal text NOT NULL,
    run_started_at timestamp with time zone NOT NULL,
    root_id text NOT NULL,
    event_id bigint,
    due_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL
);


--
-- Name: dependency_lock; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.dependency_lock (
);


--
-- Name: dry_runs; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.dry_runs (
    terms_id text NOT NULL,
    inputs jsonb NOT NULL,
    checks jsonb,
    at timestamp with time zone DEFAULT now() NOT NULL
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
    seen_at timestamp with time zone NOT NULL,
    host text,
    clock_ahead_ms double precision,
    criterion_types text[]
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
-- Name: history_deletions; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.history_deletions (
    id bigint NOT NULL,
    task_id text NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    rechecked_from timestamp with time zone,
    rechecked_until timestamp with time zone,
    asked_at timestamp with time zone,
    due_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL
);


--
-- Name: history_deletions_id_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

ALTER TABLE countersign.history_deletions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME countersign.history_deletions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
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
-- Name: rechecks; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.rechecks (
    task_id text NOT NULL,
    holds_until timestamp with time zone NOT NULL,
    sweep_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    checked_at timestamp with time zone,
    count integer DEFAULT 0 NOT NULL,
    status text,
    checks jsonb DEFAULT '{}'::jsonb NOT NULL,
    failures jsonb DEFAULT '{}'::jsonb NOT NULL,
    CONSTRAINT known_status CHECK ((status = ANY (ARRAY['holds'::text, 'regressed'::text, 'error'::text])))
);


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
    schedule_error text,
    made_by_apply boolean DEFAULT false NOT NULL,
    paused_in_file boolean DEFAULT false NOT NULL,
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
-- Name: sign_in_codes; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.sign_in_codes (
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
-- Name: sql_requests; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.sql_requests (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    "position" bigint NOT NULL,
    action text NOT NULL,
    actor text NOT NULL,
    task_id text,
    body jsonb NOT NULL,
    from_table boolean DEFAULT false NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    due_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    outcome jsonb,
    answered_at timestamp with time zone,
    CONSTRAINT answers_have_a_time CHECK (((outcome IS NULL) = (answered_at IS NULL)))
);


--
-- Name: sql_requests_position_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

ALTER TABLE countersign.sql_requests ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME countersign.sql_requests_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: stale_rows; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.stale_rows (
    id bigint NOT NULL,
    row_id text NOT NULL,
    due_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    failed boolean DEFAULT false NOT NULL,
    redacts boolean DEFAULT false NOT NULL
);


--
-- Name: stale_rows_id_seq; Type: SEQUENCE; Schema: countersign; Owner: -
--

ALTER TABLE countersign.stale_rows ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME countersign.stale_rows_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: task_labels; Type: TABLE; Schema: countersign; Owner: -
--

CREATE TABLE countersign.task_labels (
    label text NOT NULL,
    "position" bigint NOT NULL,
    state text NOT NULL,
    queue text,
    priority integer NOT NULL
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
webhook	2027-01-01 08:42:26.11571+00
slack	2027-01-01 08:42:26.11571+00
\.


--
-- Data for Name: alert_subscriptions; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.alert_subscriptions (channel, type, renewed_at) FROM stdin;
\.


--
-- Data for Name: alerts; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.alerts (id, message_id, channel, escalation_id, type, at, failures, last_error, due_at, delivered_at, event_id, task_id, agent, correction_task_id) FROM stdin;
1	dda0d35d-fc6f-41ad-bb59-2ddaf95dd404	webhook	1	escalation.opened	2027-01-01 08:42:29.451739+00	0	\N	2027-01-01 08:42:29.451739+00	\N	\N	0.3.0-reviewed	ada	\N
2	cdcfe067-9a7b-446e-b3ae-fb56cae7e082	slack	1	escalation.opened	2027-01-01 08:42:29.451739+00	0	\N	2027-01-01 08:42:29.451739+00	\N	\N	0.3.0-reviewed	ada	\N
3	63ec8d1b-0ff4-4605-b29c-8bbbf135a70c	webhook	2	escalation.opened	2027-01-01 08:42:29.823925+00	0	\N	2027-01-01 08:42:29.823925+00	\N	\N	0.3.0-fail	ada	\N
4	93a3dd9d-183d-4a7e-aed3-b0089a321bfb	slack	2	escalation.opened	2027-01-01 08:42:29.823925+00	0	\N	2027-01-01 08:42:29.823925+00	\N	\N	0.3.0-fail	ada	\N
5	9cdf8456-72c5-411e-b816-32122fbb140c	webhook	3	escalation.opened	2027-01-01 08:42:29.966033+00	0	\N	2027-01-01 08:42:29.966033+00	\N	\N	0.3.0-block	ada	\N
6	a0d162c1-868d-4786-9d68-29d891f8790a	slack	3	escalation.opened	2027-01-01 08:42:29.966033+00	0	\N	2027-01-01 08:42:29.966033+00	\N	\N	0.3.0-block	ada	\N
7	a844b886-d1e2-4376-8afc-765da743d882	webhook	4	escalation.opened	2027-01-01 08:42:31.682862+00	0	\N	2027-01-01 08:42:31.682862+00	\N	\N	0.3.0-manual	ada	\N
8	d836dd22-2844-4b2a-949a-3529fd535c9b	slack	4	escalation.opened	2027-01-01 08:42:31.682862+00	0	\N	2027-01-01 08:42:31.682862+00	\N	\N	0.3.0-manual	ada	\N
\.


--
-- Data for Name: audits; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.audits (id, at, score, dimensions) FROM stdin;
1	2027-01-01 08:42:35.449396+00	7.6	{"criteria": 5.9, "routines": null, "first_try": 5.7, "ownership": 6.2, "correction": 10, "surveillance": 10, "verification": 8.3}
\.


--
-- Data for Name: awaited_runs; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.awaited_runs (workflow_id, awaited_at) FROM stdin;
\.


--
-- Data for Name: counters; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.counters (name, labels, value) FROM stdin;
submissions	{}	0
submissions	{}	1
earned	{PASS,2027-01-01}	1
claims	{ada,PASS}	1
first_tries	{ada,PASS}	1
finished	{verified}	1
marked	{only_own_words}	1
check_seconds	{result_contains}	0.012
checks	{result_contains,pass}	2
checks_within	{result_contains,0.1}	1
checks_within	{result_contains,0.01}	1
verdicts	{PASS,checks}	1
submissions	{}	1
earned	{PARTIAL,2027-01-01}	1
claims	{ada,PARTIAL}	1
first_tries	{ada,PARTIAL}	1
check_seconds	{result_contains}	0
checks	{result_contains,pass}	1
checks_within	{result_contains,0.01}	2
verdicts	{PARTIAL,checks}	1
checks	{result_contains,fail}	1
submissions	{}	1
earned	{FAIL,2027-01-01}	1
claims	{ada,FAIL}	1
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
submissions	{}	1
earned	{PARTIAL,2027-01-01}	1
claims	{ada,PARTIAL}	1
first_tries	{ada,PARTIAL}	1
check_seconds	{result_contains}	0
checks	{result_contains,pass}	1
checks_within	{result_contains,0.01}	2
verdicts	{PARTIAL,checks}	1
checks	{result_contains,fail}	1
submissions	{}	1
earned	{PASS,2027-01-01}	1
claims	{ada,PASS}	1
first_tries	{ada,PASS}	1
finished	{verified}	1
check_seconds	{sql_count}	0.012
checks_within	{sql_count,0.1}	1
checks	{sql_count,pass}	1
verdicts	{PASS,checks}	1
submissions	{}	1
earned	{PASS,2027-01-01}	1
claims	{ada,PASS}	1
first_tries	{ada,PASS}	1
finished	{verified}	1
marked	{only_own_words}	1
check_seconds	{result_contains}	0
checks	{result_contains,pass}	2
checks_within	{result_contains,0.01}	2
verdicts	{PASS,checks}	1
submissions	{}	1
earned	{PASS,2027-01-01}	1
claims	{ada,PASS}	1
first_tries	{ada,PASS}	1
finished	{verified}	1
marked	{only_own_words}	1
check_seconds	{result_contains}	0
checks	{result_contains,pass}	2
checks_within	{result_contains,0.01}	2
verdicts	{PASS,checks}	1
\.


--
-- Data for Name: delegations; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.delegations (workflow_id, signal, run_started_at, root_id, event_id, due_at) FROM stdin;
\.


--
-- Data for Name: dependency_lock; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.dependency_lock  FROM stdin;
\.


--
-- Data for Name: dry_runs; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.dry_runs (terms_id, inputs, checks, at) FROM stdin;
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
1	0.3.0-verified	1	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,-1,0,1,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,1,0,0,0,0,-1,1,0,0,0,0,0,0,0,1,0,0,0,1,0,0,0,0,0,1,0,0,0,0,0,0,0,1,0,-1,1,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1]
1	0.3.0-correcting	1	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,-1,0,0,0,0,1,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1.6933594,0,1,0,1,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,1,1,0,0,0,0,0,0,1.6933594,0,1,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,1,0,1,0,0,2,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,-0.6933594,0,0,0,0,0,0,0,-1.6933594,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,-1,0,1.6933594,0,0,0,1,0,0,1.6933594,0,0,-1,0,1,0,0,0,0,0,0,-1.6933594,0,0,0,0,0,1,0,0,0,1,0,0,0,0,0,1,0,0,1,1,0,0,-1,0,0,0,1.6933594,1,0,0,0,0,0,0.6933594,0,0,0,0,0,-1,0,-1.6933594,0,0,1,0,0,0,1.6933594,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,-1.6933594,0,0,0,2.6933594,0,0,0,0,0,0,0,0,0,0,-1.6933594,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,1,0,0,-1,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,1,0,-1.6933594,0,0,0,0,1,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1.6933594,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,1,0,0,-1,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1]
1	0.3.0-rejected	1	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,1.6933594,0,0,0,0,0,0,0,0,0,0,0,0,1,0,-1,-1,0,0,0,-2.0976562,0,0,0,0,0,0,0,0,0,-1.6933594,0,0,0,0,-2.0976562,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,1,0,1,0,0,0,0,0,0,3.0976562,0,0,0,0,0,0,0,0,0,1,0,-1.6933594,1,1,0,0,0,0,0,0,2.3867188,0,1.6933594,0,0,0,1,0,0,-1.6933594,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1.0986328,0,0,0,1.6933594,0,1.6933594,0,0,2.6933594,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0.6933594,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0.6933594,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1.6933594,0,-1.6933594,0,2.3867188,0,0,0,1,0,0,2.3867188,0,0,-1,0,1,0,0,0,0,0,0,-2.3867188,0,0,0,0,0,1,0,0,0,1,0,0,0,0,0,1,-1,0,0.6933594,1.6933594,0,0,-1,0,0,0,2.3867188,1,0,0,0,0,0,1,0,0,0,0,0,-1,0,-2.3867188,0,0,1,0,0,0,1,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-2.0976562,-1.6933594,0,-1,0,-1,0,0,0,2,0,0,0,0,0,0,0,0,0,0,-2.3867188,0,0,0,0,0,0,0,0,0,0,0,0,1.6933594,0,0,0,0,0,2,0,0,-1,0,0,1.6933594,0,0,0,0,0,0,0,0,0,0,0,-1,1.6933594,0,-4.484375,0,0,0,0,1.6933594,0,0,0,0,0,0,0,0,1.6933594,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,1,0,0,0,0,0,-1,0,0,2.0976562,0,0,0,0,0,0,0,0,-1.6933594,0,0,-1,0,0,0,0.6933594,0,0,-1.6933594,0,0,0,0,1.6933594,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,2.0976562,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1]
1	0.3.0-reviewed	1	[0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,-1,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,1]
1	0.3.0-manual	1	[0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,1,0,0,0,1,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,-1.6933594,0,1,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,1,1,0,0,0,0,0,0,1.6933594,0,1,0,0,0,1,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,1,0,1,0,0,2,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-0.6933594,0,0,0,0,0,0,0,-1.6933594,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,-1,0,1.6933594,0,0,0,1,0,0,2.6933594,0,0,-1,0,1,0,0,0,0,0,0,-1.6933594,-1,0,0,0,0,1,0,0,0,1,0,0,0,0,0,1,0,0,1,1,0,0,-1,0,0,0,1.6933594,1,0,0,0,0,0,1.6933594,0,0,0,0,0,-1,0,-1.6933594,0,0,1,0,0,0,2.6933594,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,-1.6933594,0,0,0,2.6933594,0,0,0,0,0,0,0,0,0,0,-1.6933594,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,1,0,0,-1,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,1,0,-1.6933594,0,0,0,0,1,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,-1.6933594,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,1,0,0,-1,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1]
1	0.3.0-holding	1	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,1,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,1,0,0,0,1,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,1,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,-1,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1]
1	0.3.0-reopen	1	[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,1,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,-1,0,1,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,1,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,1,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,-1,-1,0,0,0,1,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,-1,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1]
\.


--
-- Data for Name: escalations; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.escalations (id, task_id, subject, reason, detail, opened_at, acknowledged_at, acknowledged_by, closed_at, closed_by, resolution, resembles) FROM stdin;
1	0.3.0-reviewed	\N	needs_review	Attempt 1 waits for an operator's approval.	2027-01-01 08:42:29.451739+00	\N	\N	\N	\N	\N	[]
2	0.3.0-fail	\N	failed	The agent gave up: For the record.	2027-01-01 08:42:29.823925+00	\N	\N	\N	\N	\N	[{"attempt": 1, "task_id": "0.3.0-rejected", "similarity": 0.087}, {"attempt": 1, "task_id": "0.3.0-correcting", "similarity": 0.08}]
3	0.3.0-block	\N	blocked	The agent is blocked: For the record.	2027-01-01 08:42:29.966033+00	\N	\N	\N	\N	\N	[]
4	0.3.0-manual	\N	redo_manual	Attempt 1 was not verified. No agent does it again before an operator's retry. result_contains #2: expected a result with "beta", observed no match in "alpha"	2027-01-01 08:42:31.682862+00	\N	\N	\N	\N	\N	[{"attempt": 1, "task_id": "0.3.0-correcting", "similarity": 0.641}, {"attempt": 1, "task_id": "0.3.0-rejected", "similarity": 0.618}]
\.


--
-- Data for Name: events; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.events (id, task_id, at, type, actor, from_state, to_state, summary, data) FROM stdin;
1	0.3.0-verified	2027-01-01 08:42:28.527468+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.3.0-verified", "lease": "1h", "title": "Größe: verified", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
2	0.3.0-verified	2027-01-01 08:42:28.724774+00	claimed	ada	pending	in_progress	Claimed by ada	{}
3	0.3.0-verified	2027-01-01 08:42:28.725061+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
4	0.3.0-verified	2027-01-01 08:42:28.725073+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
5	0.3.0-verified	2027-01-01 08:42:28.822093+00	verdict	\N	pending_review	verified	PASS: 2 checks passed	{"attempt": 1, "verdict": "PASS", "feedback": []}
6	0.3.0-correcting	2027-01-01 08:42:28.863602+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.3.0-correcting", "lease": "1h", "title": "Größe: correcting", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
7	0.3.0-correcting	2027-01-01 08:42:28.954456+00	claimed	ada	pending	in_progress	Claimed by ada	{}
8	0.3.0-correcting	2027-01-01 08:42:28.954504+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
9	0.3.0-correcting	2027-01-01 08:42:28.95451+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
10	0.3.0-correcting	2027-01-01 08:42:29.022616+00	verdict	\N	pending_review	correcting	PARTIAL: result_contains #2: expected a result with "beta", observed no match in "alpha"	{"attempt": 1, "verdict": "PARTIAL", "feedback": [{"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}]}
11	0.3.0-rejected	2027-01-01 08:42:29.07435+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.3.0-rejected", "lease": "1h", "title": "Größe: rejected", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
12	0.3.0-rejected	2027-01-01 08:42:29.216078+00	claimed	ada	pending	in_progress	Claimed by ada	{}
13	0.3.0-rejected	2027-01-01 08:42:29.216127+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
14	0.3.0-rejected	2027-01-01 08:42:29.216132+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
15	0.3.0-rejected.fix-1	2027-01-01 08:42:29.28776+00	created	\N	\N	pending	Created to correct 0.3.0-rejected	{"corrects": "0.3.0-rejected", "feedback": [{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}]}
16	0.3.0-rejected	2027-01-01 08:42:29.292601+00	verdict	\N	pending_review	rejected	FAIL: result_contains #1: expected a result with "alpha", observed no match in "nothing"; result_contains #2: expected a result with "beta", observed no match in "nothing"	{"attempt": 1, "verdict": "FAIL", "feedback": [{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}]}
17	0.3.0-rejected	2027-01-01 08:42:29.292644+00	correction_created	\N	rejected	rejected	Correction task 0.3.0-rejected.fix-1 created	{"task_id": "0.3.0-rejected.fix-1"}
18	0.3.0-reviewed	2027-01-01 08:42:29.327278+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.3.0-reviewed", "lease": "1h", "title": "Größe: reviewed", "criteria": [{"type": "human_review"}], "depends_on": [], "max_attempts": 3}}
19	0.3.0-reviewed	2027-01-01 08:42:29.41055+00	claimed	ada	pending	in_progress	Claimed by ada	{}
20	0.3.0-reviewed	2027-01-01 08:42:29.410619+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
21	0.3.0-reviewed	2027-01-01 08:42:29.410625+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
22	0.3.0-reviewed	2027-01-01 08:42:29.461329+00	approval_requested	\N	pending_review	pending_review	Nothing failed; the rest waits for an operator	{"attempt": 1}
23	0.3.0-reviewed	2027-01-01 08:42:29.461376+00	escalated	\N	pending_review	pending_review	Escalated as needs_review	{"detail": "Attempt 1 waits for an operator's approval.", "reason": "needs_review"}
24	0.3.0-waiting	2027-01-01 08:42:29.488394+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.3.0-waiting", "lease": "1h", "title": "Größe: waiting", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": ["0.3.0-correcting"], "max_attempts": 3}}
25	0.3.0-cancelled	2027-01-01 08:42:29.529535+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.3.0-cancelled", "lease": "1h", "title": "Größe: cancelled", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
26	0.3.0-cancelled	2027-01-01 08:42:29.64456+00	cancelled	operator	pending	cancelled	Cancelled by operator: For the record.	{"reason": "For the record."}
27	0.3.0-fail	2027-01-01 08:42:29.702595+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.3.0-fail", "lease": "1h", "title": "Größe: fail", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
28	0.3.0-fail	2027-01-01 08:42:29.785781+00	claimed	ada	pending	in_progress	Claimed by ada	{}
29	0.3.0-fail	2027-01-01 08:42:29.827156+00	failed	ada	in_progress	failed	ada gave up: For the record.	{"reason": "For the record."}
30	0.3.0-fail	2027-01-01 08:42:29.827204+00	escalated	\N	failed	failed	Escalated as failed	{"detail": "The agent gave up: For the record.", "reason": "failed"}
31	0.3.0-block	2027-01-01 08:42:29.86074+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.3.0-block", "lease": "1h", "title": "Größe: block", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
32	0.3.0-block	2027-01-01 08:42:29.919442+00	claimed	ada	pending	in_progress	Claimed by ada	{}
33	0.3.0-block	2027-01-01 08:42:29.972441+00	blocked	ada	in_progress	pending	ada is blocked: For the record.	{"reason": "For the record."}
34	0.3.0-block	2027-01-01 08:42:29.972495+00	escalated	\N	pending	pending	Escalated as blocked	{"detail": "The agent is blocked: For the record.", "reason": "blocked"}
35	0.3.0-held	2027-01-01 08:42:30.431017+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.3.0-held", "lease": "1h", "title": "Größe: held", "criteria": [{"max": 1, "min": 1, "type": "sql_count", "delta": true, "query": "select count(*) from stock"}, {"type": "sql_unchanged", "query": "select * from stock where item = 1"}], "depends_on": [], "max_attempts": 3}}
39	0.3.0-manual	2027-01-01 08:42:31.385246+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.3.0-manual", "redo": "manual", "lease": "1h", "title": "Größe: manual", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
49	0.3.0-holding	2027-01-01 08:42:32.093747+00	verdict	\N	pending_review	verified	PASS: 1 check passed	{"attempt": 1, "verdict": "PASS", "feedback": []}
54	0.3.0-reopen	2027-01-01 08:42:32.385872+00	verdict	\N	pending_review	verified	PASS: 2 checks passed	{"attempt": 1, "verdict": "PASS", "feedback": []}
58	0.3.0-redact	2027-01-01 08:42:32.585378+00	created	operator	\N	pending	Created by operator	{}
59	0.3.0-redact	2027-01-01 08:42:32.744051+00	claimed	ada	pending	in_progress	Claimed by ada	{}
60	0.3.0-redact	2027-01-01 08:42:32.744103+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
61	0.3.0-redact	2027-01-01 08:42:32.744109+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
62	0.3.0-redact	2027-01-01 08:42:32.866486+00	verdict	\N	pending_review	verified	PASS: [redacted]	{"attempt": 1, "verdict": "PASS", "feedback": []}
67	sweep-90e4e860-1af7.fail	2027-01-01 08:42:34.228221+00	claimed	surveillance	pending	in_progress	Claimed by surveillance	{}
68	sweep-90e4e860-1af7.fail	2027-01-01 08:42:34.22827+00	submitted	surveillance	in_progress	done	surveillance says done (attempt 1)	{"attempt": 1}
69	sweep-90e4e860-1af7.fail	2027-01-01 08:42:34.228275+00	review_started	surveillance	done	pending_review	Under review	{"attempt": 1}
70	sweep-90e4e860-1af7.pass	2027-01-01 08:42:34.290808+00	claimed	surveillance	pending	in_progress	Claimed by surveillance	{}
71	sweep-90e4e860-1af7.pass	2027-01-01 08:42:34.290857+00	submitted	surveillance	in_progress	done	surveillance says done (attempt 1)	{"attempt": 1}
72	sweep-90e4e860-1af7.pass	2027-01-01 08:42:34.290862+00	review_started	surveillance	done	pending_review	Under review	{"attempt": 1}
36	0.3.0-held	2027-01-01 08:42:31.211862+00	baseline_taken	ada	pending	pending	Baseline taken	{"taken_at": "2027-01-01T08:42:31.154Z", "warnings": [], "snapshots": ["-el0kgATRUpOw1qFo4-pWVNEqDTvEmSXr93_Z2kpA2E", "-QFdoo3WC4aEvxrCIlzjH9EdNUgOHJZNc-hkFkE9njg"], "passed_before_work": false}
37	0.3.0-held	2027-01-01 08:42:31.211995+00	claimed	ada	pending	in_progress	Claimed by ada	{}
38	0.3.0-ordered	2027-01-01 08:42:31.307781+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.3.0-ordered", "due": "2100-01-01T00:00:00Z", "lease": "1h", "title": "Größe: ordered", "labels": ["nightly"], "params": {"region": "eu"}, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "priority": 5, "depends_on": [], "max_attempts": 3}}
40	0.3.0-manual	2027-01-01 08:42:31.565634+00	claimed	ada	pending	in_progress	Claimed by ada	{}
41	0.3.0-manual	2027-01-01 08:42:31.565683+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
42	0.3.0-manual	2027-01-01 08:42:31.565688+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
43	0.3.0-manual	2027-01-01 08:42:31.693385+00	verdict	\N	pending_review	correcting	PARTIAL: result_contains #2: expected a result with "beta", observed no match in "alpha"	{"attempt": 1, "verdict": "PARTIAL", "feedback": [{"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}]}
44	0.3.0-manual	2027-01-01 08:42:31.693434+00	escalated	\N	correcting	correcting	Escalated as redo_manual	{"detail": "Attempt 1 was not verified. No agent does it again before an operator's retry. result_contains #2: expected a result with \\"beta\\", observed no match in \\"alpha\\"", "reason": "redo_manual"}
45	0.3.0-holding	2027-01-01 08:42:31.807799+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.3.0-holding", "lease": "1h", "title": "Größe: holding", "criteria": [{"min": 1, "type": "sql_count", "query": "select count(*) from stock", "holds_for": "3660d"}], "depends_on": [], "max_attempts": 3}}
46	0.3.0-holding	2027-01-01 08:42:31.976806+00	claimed	ada	pending	in_progress	Claimed by ada	{}
47	0.3.0-holding	2027-01-01 08:42:31.976863+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
48	0.3.0-holding	2027-01-01 08:42:31.976869+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
50	0.3.0-reopen	2027-01-01 08:42:32.140278+00	created	operator	\N	pending	Created by operator	{"spec": {"id": "0.3.0-reopen", "lease": "1h", "title": "Größe: reopen", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
51	0.3.0-reopen	2027-01-01 08:42:32.298633+00	claimed	ada	pending	in_progress	Claimed by ada	{}
52	0.3.0-reopen	2027-01-01 08:42:32.298686+00	submitted	ada	in_progress	done	ada says done (attempt 1)	{"attempt": 1}
53	0.3.0-reopen	2027-01-01 08:42:32.298692+00	review_started	ada	done	pending_review	Under review	{"attempt": 1}
55	0.3.0-reopen.fix-1	2027-01-01 08:42:32.422891+00	created	\N	\N	pending	Created to correct 0.3.0-reopen	{"corrects": "0.3.0-reopen", "feedback": [{"name": "reopened by operator", "expected": "work that stays done", "observed": "For the record."}]}
56	0.3.0-reopen	2027-01-01 08:42:32.431544+00	reopened	operator	verified	verified	Reopened by operator: For the record.	{"reason": "For the record."}
57	0.3.0-reopen	2027-01-01 08:42:32.431591+00	correction_created	operator	verified	verified	Correction task 0.3.0-reopen.fix-1 created	{"task_id": "0.3.0-reopen.fix-1"}
63	0.3.0-redact	2027-01-01 08:42:32.938038+00	redacted	operator	verified	verified	Redacted by operator: For the record.	{"reason": "For the record.", "kept_terms": false}
64	0.3.0-routine.run-1	2027-01-01 08:42:33.253428+00	created	\N	\N	pending	Created by the routine 0.3.0-routine	{"spec": {"lease": "1h", "title": "Yearly", "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "depends_on": [], "max_attempts": 3}}
65	sweep-90e4e860-1af7.pass	2027-01-01 08:42:33.916887+00	created	\N	\N	pending	Created by surveillance	{"spec": {"agent": "surveillance", "lease": "1h", "title": "A canary that must pass", "criteria": [{"type": "result_contains", "pattern": "the canary sings"}, {"type": "no_error"}, {"max": 2, "min": 2, "type": "sql_count", "query": "select 1 + 1"}], "depends_on": [], "max_attempts": 1}}
66	sweep-90e4e860-1af7.fail	2027-01-01 08:42:33.922597+00	created	\N	\N	pending	Created by surveillance	{"spec": {"agent": "surveillance", "lease": "1h", "title": "A canary that must fail", "criteria": [{"type": "result_contains", "pattern": "the canary sings"}, {"type": "no_error"}, {"max": 3, "min": 3, "type": "sql_count", "query": "select 1 + 1"}], "depends_on": [], "max_attempts": 1}}
73	sweep-90e4e860-1af7.fail	2027-01-01 08:42:34.686044+00	verdict	\N	pending_review	rejected	FAIL: result_contains #1: expected a result with "the canary sings", observed no match in "Error: all done"; no_error #2: expected a result without an error line or stack trace, observed "Error: all done"; sql_count #3: expected exactly 3, observed 2	{"attempt": 1, "verdict": "FAIL", "feedback": [{"name": "result_contains #1", "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\""}, {"name": "no_error #2", "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\""}, {"name": "sql_count #3", "expected": "exactly 3", "observed": "2"}]}
74	sweep-90e4e860-1af7.pass	2027-01-01 08:42:34.73387+00	verdict	\N	pending_review	verified	PASS: 3 checks passed	{"attempt": 1, "verdict": "PASS", "feedback": []}
75	0.3.0-holding	2027-01-01 08:42:35.018208+00	rechecked	\N	verified	verified	Rechecked: it holds (1 check)	{"checks": [{"name": "sql_count #1", "type": "sql_count", "status": "pass", "critical": false, "expected": "at least 1", "observed": "1", "duration_ms": 4}], "status": "holds"}
76	sweep-90e4e860-1af7	2027-01-01 08:42:35.125199+00	created	\N	\N	pending	Created by surveillance	{"spec": {"agent": "surveillance", "lease": "1h", "title": "Leave nothing stuck", "criteria": [{"max": 1, "min": 1, "name": "its report is stored", "type": "sql_count", "query": "select count(*) from countersign.sweeps where id = {{task_id}} and report is not null", "source": "@ledger", "critical": true}, {"max": 2, "min": 2, "name": "both canaries got their verdicts", "type": "sql_count", "query": "select count(*) from countersign.tasks\\n     where (id, state) in (({{task_id}} || '.pass', 'verified'), ({{task_id}} || '.fail', 'rejected'))", "source": "@ledger", "critical": true}, {"max": 0, "min": 0, "name": "no idle task is left unescalated", "type": "sql_count", "query": "select count(*) from countersign.sweeps s, countersign.tasks t\\n     where s.id = {{task_id}} and t.position <= s.last_position and t.updated_at < s.started_at and not t.hidden\\n       and t.state in ('pending', 'correcting', 'pending_review') and t.idle_since < s.idle_before\\n       and (t.review -> 'waiting' is null or (t.review ->> 'due_at')::timestamptz < s.started_at)\\n       and not exists (\\n         select from countersign.escalations e\\n         where e.task_id = t.id and coalesce(e.closed_at, 'infinity') > s.idle_before)\\n       and not exists (\\n         select from unnest(t.depends_on) needed where coalesce(countersign.verified_at(needed), 'infinity') >= s.idle_before)", "source": "@ledger", "critical": true}], "depends_on": [], "max_attempts": 1}}
77	sweep-90e4e860-1af7	2027-01-01 08:42:35.219587+00	claimed	surveillance	pending	in_progress	Claimed by surveillance	{}
78	sweep-90e4e860-1af7	2027-01-01 08:42:35.221566+00	submitted	surveillance	in_progress	done	surveillance says done (attempt 1)	{"attempt": 1}
79	sweep-90e4e860-1af7	2027-01-01 08:42:35.221585+00	review_started	surveillance	done	pending_review	Under review	{"attempt": 1}
80	sweep-90e4e860-1af7	2027-01-01 08:42:35.380842+00	verdict	\N	pending_review	verified	PASS: 3 checks passed	{"attempt": 1, "verdict": "PASS", "feedback": []}
\.


--
-- Data for Name: history_deletions; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.history_deletions (id, task_id, at, rechecked_from, rechecked_until, asked_at, due_at) FROM stdin;
1	0.3.0-redact	2027-01-01 08:42:33.015873+00	\N	\N	2027-01-01 08:42:33.550468+00	2027-01-01 08:42:36.589134+00
\.


--
-- Data for Name: inbox; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.inbox (id, task_id, agent, result, at, due_at) FROM stdin;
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
only_own_words	1	0.3.0-verified
only_own_words	3	0.3.0-rejected
only_own_words	8	0.3.0-fail
only_own_words	14	0.3.0-reopen
only_own_words	16	0.3.0-redact
\.


--
-- Data for Name: migrations; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.migrations (id, name, run_on) FROM stdin;
1	0001_tasks	2027-01-01 08:42:26.11571
2	0002_guards	2027-01-01 08:42:26.11571
3	0003_requests	2027-01-01 08:42:26.11571
4	0004_views	2027-01-01 08:42:26.11571
5	0005_complete_task	2027-01-01 08:42:26.11571
6	0006_surveillance	2027-01-01 08:42:26.11571
7	0007_alerts	2027-01-01 08:42:26.11571
8	0008_baselines	2027-01-01 08:42:26.11571
9	0009_memory	2027-01-01 08:42:26.11571
10	0010_fronts	2027-01-01 08:42:26.11571
11	0011_counters	2027-01-01 08:42:26.11571
12	0012_diagnosis	2027-01-01 08:42:26.11571
13	0013_folders	2027-01-01 08:42:26.11571
14	0014_inbox_and_dependencies	2027-01-01 08:42:26.11571
15	0015_traits	2027-01-01 08:42:26.11571
16	0016_task_fields	2027-01-01 08:42:26.11571
17	0017_manual_redo	2027-01-01 08:42:26.11571
18	0018_rechecks	2027-01-01 08:42:26.11571
19	0019_commits	2027-01-01 08:42:26.11571
20	0020_false_claims	2027-01-01 08:42:26.11571
21	0021_periods	2027-01-01 08:42:26.11571
22	0022_old_work	2027-01-01 08:42:26.11571
23	0023_weak_criteria	2027-01-01 08:42:26.11571
24	0024_sql_agents	2027-01-01 08:42:26.11571
25	0025_notifications	2027-01-01 08:42:26.11571
26	0026_redaction	2027-01-01 08:42:26.11571
27	0027_order_and_definitions	2027-01-01 08:42:26.11571
28	0028_dashboard	2027-01-01 08:42:26.11571
29	0029_awaited_runs	2027-01-01 08:42:26.11571
\.


--
-- Data for Name: rechecks; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.rechecks (task_id, holds_until, sweep_at, checked_at, count, status, checks, failures) FROM stdin;
0.3.0-holding	2037-01-08 08:42:32.065+00	2027-01-01 08:42:33.634+00	2027-01-01 08:42:35.014175+00	1	holds	{"0": {"name": "sql_count #1", "type": "sql_count", "status": "pass", "critical": false, "expected": "at least 1", "observed": "1", "duration_ms": 4}}	{}
\.


--
-- Data for Name: requests; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.requests (actor, key, fingerprint, outcome, awaits_verdict_of, fleeting, at) FROM stdin;
operator	api:countersign-auto-d9bd7ecd-3def-4cca-a973-ab9d74894c03	\\x856351df86a49f0975445eeac52ea4f8df68f4420ac977a910017241e43aa781	{"slim": ["answer", "task"], "answer": {"task": {"id": "0.3.0-verified", "due": null, "date": "2027-01-01", "redo": "auto", "claim": null, "lease": "1h", "setup": null, "state": "pending", "title": "Größe: verified", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-verified", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:28.518Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:28.518Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": null, "updated_at": "2027-01-01T08:42:28.518Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}, "created": true, "warnings": ["the cheat do_nothing passes: do nothing, and say whatever is asked for. Add a check of the outcome, which fails until the work is done. If there is none, have an operator look: {\\"type\\":\\"human_review\\"}"]}}	\N	t	2027-01-01 08:42:28.520156+00
ada	api:saved	\\x948b2e9113de7663988806b5ddee7da3e7eb60b115b2026b7c8561cfae391ff5	{"slim": ["answer"], "answer": {"id": "0.3.0-verified", "due": null, "date": "2027-01-01", "redo": "auto", "claim": {"id": "95fc4bad-ddc4-433f-a941-b36bf6e872a0", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:28.694Z"}, "lease": "1h", "setup": null, "state": "verified", "title": "Größe: verified", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-verified", "assignee": null, "attempts": 1, "baseline": null, "feedback": [], "priority": 0, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:28.518Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:28.781Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:28.518Z", "updated_at": "2027-01-01T08:42:28.781Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": {"at": "2027-01-01T08:42:28.781Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha beta\\"", "duration_ms": 11}, {"name": "result_contains #2", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"beta\\"", "observed": "\\"alpha beta\\"", "duration_ms": 1}], "folder": null, "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	\N	f	2027-01-01 08:42:28.714005+00
operator	api:countersign-auto-49897c20-6b9a-4685-b6b2-fe5a953eb87a	\\x3237d204f049b4b8fd8ed6f5cad3555b81891f9ac567dbe8e41eb77dc8b3f439	{"slim": ["answer", "task"], "answer": {"task": {"id": "0.3.0-correcting", "due": null, "date": "2027-01-01", "redo": "auto", "claim": null, "lease": "1h", "setup": null, "state": "pending", "title": "Größe: correcting", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-correcting", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:28.850Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:28.850Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": null, "updated_at": "2027-01-01T08:42:28.850Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}, "created": true, "warnings": ["the cheat do_nothing passes: do nothing, and say whatever is asked for. Add a check of the outcome, which fails until the work is done. If there is none, have an operator look: {\\"type\\":\\"human_review\\"}"]}}	\N	t	2027-01-01 08:42:28.851321+00
ada	api:countersign-auto-070ccd44-ae46-4e68-96cd-6fb576c5de28	\\xab5d028ab8abcf3aca280f90dc7f1d444c4c0d0be43dd3d5cd666da2bf49111c	{"slim": ["answer"], "answer": {"id": "0.3.0-correcting", "due": null, "date": "2027-01-01", "redo": "auto", "claim": {"id": "b8198cdd-75c7-49d9-beaa-c7eb4d307965", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2027-01-01T09:42:28.989Z", "held_since": "2027-01-01T08:42:28.989Z"}, "lease": "1h", "setup": null, "state": "correcting", "title": "Größe: correcting", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-correcting", "assignee": null, "attempts": 1, "baseline": null, "feedback": [{"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}], "priority": 0, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:28.850Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:28.989Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:28.850Z", "updated_at": "2027-01-01T08:42:28.989Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": {"at": "2027-01-01T08:42:28.989Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\"", "duration_ms": 0}], "folder": null, "reason": null, "attempt": 1, "verdict": "PARTIAL", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	\N	t	2027-01-01 08:42:28.939588+00
operator	api:countersign-auto-822335c7-4cb0-446b-8c87-ca66ff5d014c	\\xb1187b78d0b2ad6aa3a49161a850f66dcaa8d49cdd740259b37a091b086b4d7f	{"slim": ["answer", "task"], "answer": {"task": {"id": "0.3.0-rejected", "due": null, "date": "2027-01-01", "redo": "auto", "claim": null, "lease": "1h", "setup": null, "state": "pending", "title": "Größe: rejected", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-rejected", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:29.064Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:29.064Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": null, "updated_at": "2027-01-01T08:42:29.064Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}, "created": true, "warnings": ["the cheat do_nothing passes: do nothing, and say whatever is asked for. Add a check of the outcome, which fails until the work is done. If there is none, have an operator look: {\\"type\\":\\"human_review\\"}"]}}	\N	t	2027-01-01 08:42:29.065796+00
ada	api:countersign-auto-3fdaea7a-619e-4fe1-b54c-ea3de51f27b9	\\x5fb88c7aa973822f3dab924749a274ccca4582d4a0457fcf98507c8a90b68412	{"slim": ["answer"], "answer": {"id": "0.3.0-rejected", "due": null, "date": "2027-01-01", "redo": "auto", "claim": {"id": "a97136ac-8aaa-48da-87c8-4a91ce5d5959", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:29.183Z"}, "lease": "1h", "setup": null, "state": "rejected", "title": "Größe: rejected", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-rejected", "assignee": null, "attempts": 1, "baseline": null, "feedback": [{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}], "priority": 0, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:29.064Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:29.263Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:29.064Z", "updated_at": "2027-01-01T08:42:29.263Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": {"at": "2027-01-01T08:42:29.263Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\"", "duration_ms": 0}], "folder": null, "reason": null, "attempt": 1, "verdict": "FAIL", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": "0.3.0-rejected.fix-1", "workspace_from_claim": false}}	\N	t	2027-01-01 08:42:29.200663+00
operator	api:countersign-auto-66b57e95-646e-407e-a177-bbf156b61656	\\x26621d127f24f460184b4d75ca7740636e316b00293cc19983b1c6f3f3e1e552	{"slim": ["answer", "task"], "answer": {"task": {"id": "0.3.0-reviewed", "due": null, "date": "2027-01-01", "redo": "auto", "claim": null, "lease": "1h", "setup": null, "state": "pending", "title": "Größe: reviewed", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-reviewed", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:29.310Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:29.310Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": null, "updated_at": "2027-01-01T08:42:29.310Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}, "created": true, "warnings": []}}	\N	t	2027-01-01 08:42:29.311064+00
ada	api:countersign-auto-5e874096-d7fb-475f-991b-58b2d32b6a73	\\xcbb941f5d612cddb3c590c411cf03f833a46a8145ba86b7ac47c6882190c7b71	{"slim": ["answer"], "answer": {"id": "0.3.0-reviewed", "due": null, "date": "2027-01-01", "redo": "auto", "claim": {"id": "c09c71c7-1ae5-42ad-b0ef-698e27531a13", "agent": "ada", "ended": false, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:29.393Z"}, "lease": "1h", "setup": null, "state": "pending_review", "title": "Größe: reviewed", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": {"round": 2, "due_at": null, "errors": 0, "started_at": "2027-01-01T08:42:29.393Z"}, "runner": null, "overdue": false, "root_id": "0.3.0-reviewed", "assignee": null, "attempts": 1, "baseline": null, "feedback": [], "priority": 0, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:29.310Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:29.393Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:29.310Z", "updated_at": "2027-01-01T08:42:29.439Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": {"at": "2027-01-01T08:42:29.439Z", "git": null, "checks": [{"name": "human_review #1", "type": "human_review", "status": "skipped", "critical": false, "expected": "an operator's approval", "observed": "waits for an operator"}], "folder": null, "reason": null, "attempt": 1, "verdict": null, "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	0.3.0-reviewed	t	2027-01-01 08:42:29.405054+00
operator	api:countersign-auto-6a889c16-4f7d-4faa-9359-0e6867fa6fc5	\\x28c270a0a8c34156ca52233e82da879e67de39ba55df6c5fa0457cc266bd076e	{"slim": ["answer"], "answer": {"id": "0.3.0-cancelled", "due": null, "date": "2027-01-01", "redo": "auto", "claim": null, "lease": "1h", "setup": null, "state": "cancelled", "title": "Größe: cancelled", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-cancelled", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 2, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:29.516Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:29.516Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": null, "updated_at": "2027-01-01T08:42:29.607Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	\N	t	2027-01-01 08:42:29.632785+00
operator	api:countersign-auto-9966d6ac-cd05-42bc-b9b9-8e61872ba122	\\x60d5ae2b7224060bc58f4b4bd6b2564769b2b1de5bcf8f94d2139eef5a49aac5	{"slim": ["answer", "task"], "answer": {"task": {"id": "0.3.0-fail", "due": null, "date": "2027-01-01", "redo": "auto", "claim": null, "lease": "1h", "setup": null, "state": "pending", "title": "Größe: fail", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-fail", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:29.696Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:29.696Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": null, "updated_at": "2027-01-01T08:42:29.696Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}, "created": true, "warnings": ["the cheat do_nothing passes: do nothing, and say whatever is asked for. Add a check of the outcome, which fails until the work is done. If there is none, have an operator look: {\\"type\\":\\"human_review\\"}"]}}	\N	t	2027-01-01 08:42:29.696491+00
operator	api:countersign-auto-a89ad1e6-5afe-401c-9669-84d2f6f92d83	\\xaa6b004d9696e5047a09b03c8002681dc0f34575312ce8dd83e7971e1229866b	{"answer": {"redacted": ["0.3.0-redact"], "unfinished": []}}	\N	t	2027-01-01 08:42:32.903024+00
operator	api:countersign-auto-d4ddb487-7a8f-44f5-a56d-de13e5d82b4d	\\x3771baa7fdae769b6d58181414be2d375c207b8f1325a74e79741459ea3efda7	{"slim": ["answer", "task"], "answer": {"task": {"id": "0.3.0-waiting", "due": null, "date": "2027-01-01", "redo": "auto", "claim": null, "lease": "1h", "setup": null, "state": "pending", "title": "Größe: waiting", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-waiting", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:29.482Z", "depends_on": ["0.3.0-correcting"], "fix_number": 0, "idle_since": "2027-01-01T08:42:29.482Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": null, "updated_at": "2027-01-01T08:42:29.482Z", "redacted_at": null, "stop_reason": null, "waiting_for": ["0.3.0-correcting"], "contributors": [], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}, "created": true, "warnings": ["the cheat do_nothing passes: do nothing, and say whatever is asked for. Add a check of the outcome, which fails until the work is done. If there is none, have an operator look: {\\"type\\":\\"human_review\\"}"]}}	\N	t	2027-01-01 08:42:29.482766+00
operator	api:countersign-auto-66e39c48-f3eb-4605-8a4d-bca0d011bac7	\\x0e1f5910a944f212c390adc56e58e4f90c4adeea45d69ae70f3cf4e332777f39	{"slim": ["answer", "task"], "answer": {"task": {"id": "0.3.0-cancelled", "due": null, "date": "2027-01-01", "redo": "auto", "claim": null, "lease": "1h", "setup": null, "state": "pending", "title": "Größe: cancelled", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-cancelled", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:29.516Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:29.516Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": null, "updated_at": "2027-01-01T08:42:29.516Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}, "created": true, "warnings": ["the cheat do_nothing passes: do nothing, and say whatever is asked for. Add a check of the outcome, which fails until the work is done. If there is none, have an operator look: {\\"type\\":\\"human_review\\"}"]}}	\N	t	2027-01-01 08:42:29.516594+00
ada	api:countersign-auto-10aefbb0-5e59-4a65-8aba-c4231d9ca4c2	\\x90b7dc4884942ca17196550165bc00b9db2cea4a03c57535b93ff30201b4514a	{"slim": ["answer"], "answer": {"id": "0.3.0-held", "due": null, "date": "2027-01-01", "redo": "auto", "claim": {"id": "71f96011-7e4a-4592-b406-66acc523e214", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2027-01-01T09:42:31.154Z", "held_since": "2027-01-01T08:42:31.154Z"}, "lease": "1h", "setup": null, "state": "in_progress", "title": "Größe: held", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-held", "assignee": null, "attempts": 0, "baseline": {"taken_at": "2027-01-01T08:42:31.154Z", "warnings": [], "snapshots": ["-el0kgATRUpOw1qFo4-pWVNEqDTvEmSXr93_Z2kpA2E", "-QFdoo3WC4aEvxrCIlzjH9EdNUgOHJZNc-hkFkE9njg"], "passed_before_work": false}, "feedback": [], "priority": 0, "revision": 2, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:30.317Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:31.154Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:30.654Z", "updated_at": "2027-01-01T08:42:31.154Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	\N	t	2027-01-01 08:42:31.188363+00
operator	api:countersign-auto-e9c433b5-382b-40d6-acd8-cf4b60bf6c67	\\xbf89cfe71e938a5a455de2518acb6bbd9285a81664aad6fb0914ad967f84e834	{"slim": ["answer", "task"], "answer": {"task": {"id": "0.3.0-ordered", "due": "2100-01-01T00:00:00Z", "date": "2027-01-01", "redo": "auto", "claim": null, "lease": "1h", "setup": null, "state": "pending", "title": "Größe: ordered", "commit": false, "due_at": "2100-01-01T00:00:00.000Z", "hidden": false, "labels": ["nightly"], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-ordered", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 5, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:31.288Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:31.288Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": null, "updated_at": "2027-01-01T08:42:31.288Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}, "created": true, "warnings": ["the cheat do_nothing passes: do nothing, and say whatever is asked for. Add a check of the outcome, which fails until the work is done. If there is none, have an operator look: {\\"type\\":\\"human_review\\"}"]}}	\N	t	2027-01-01 08:42:31.291023+00
ada	api:countersign-auto-311c00cb-6a6f-4199-9f5f-c096880d2db3	\\x5d3eafecfe00ce0b25b3304ccda756aae68d3a86fb4df8338e6450a73dd668eb	{"slim": ["answer"], "answer": {"id": "0.3.0-fail", "due": null, "date": "2027-01-01", "redo": "auto", "claim": {"id": "8483fe12-a735-422d-a654-91be1c78636c", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2027-01-01T09:42:29.763Z", "held_since": "2027-01-01T08:42:29.763Z"}, "lease": "1h", "setup": null, "state": "in_progress", "title": "Größe: fail", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-fail", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 2, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:29.696Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:29.763Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:29.763Z", "updated_at": "2027-01-01T08:42:29.763Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	\N	t	2027-01-01 08:42:29.780594+00
ada	api:countersign-auto-57607bab-396a-40c2-a380-e1e734670f69	\\x7168a0c9d7564697158077798300d7d10ffa6792b0ecde6b386138594a6a11fa	{"slim": ["answer"], "answer": {"id": "0.3.0-fail", "due": null, "date": "2027-01-01", "redo": "auto", "claim": {"id": "8483fe12-a735-422d-a654-91be1c78636c", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:29.763Z"}, "lease": "1h", "setup": null, "state": "failed", "title": "Größe: fail", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-fail", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:29.696Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:29.763Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:29.763Z", "updated_at": "2027-01-01T08:42:29.811Z", "redacted_at": null, "stop_reason": "For the record.", "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	\N	t	2027-01-01 08:42:29.823925+00
operator	api:countersign-auto-8274a6b9-0e7c-4142-8a18-fae9ebdece0a	\\xc13220c6caaba033653e62b8f993e4865b5599cf8ef0f088ecf9cab866bb6aa1	{"slim": ["answer", "task"], "answer": {"task": {"id": "0.3.0-block", "due": null, "date": "2027-01-01", "redo": "auto", "claim": null, "lease": "1h", "setup": null, "state": "pending", "title": "Größe: block", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-block", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:29.858Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:29.858Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": null, "updated_at": "2027-01-01T08:42:29.858Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}, "created": true, "warnings": ["the cheat do_nothing passes: do nothing, and say whatever is asked for. Add a check of the outcome, which fails until the work is done. If there is none, have an operator look: {\\"type\\":\\"human_review\\"}"]}}	\N	t	2027-01-01 08:42:29.858453+00
ada	api:countersign-auto-2ea52c10-0dbe-48dd-b34f-bd100abce5d1	\\x14ea883ef80d657e7fff5c004e232d119e6dcfbe0beab0ef5ef51513db276ed6	{"slim": ["answer"], "answer": {"id": "0.3.0-block", "due": null, "date": "2027-01-01", "redo": "auto", "claim": {"id": "09671536-0c62-4fc4-8774-4de5450f559b", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2027-01-01T09:42:29.902Z", "held_since": "2027-01-01T08:42:29.902Z"}, "lease": "1h", "setup": null, "state": "in_progress", "title": "Größe: block", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-block", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 2, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:29.858Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:29.902Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:29.902Z", "updated_at": "2027-01-01T08:42:29.902Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	\N	t	2027-01-01 08:42:29.916971+00
ada	api:countersign-auto-6dae7119-dd1c-459a-a8c8-a272b4ee0b46	\\xcade9e392a173f988e480f72917a5a44720ee1fa11ed606af46cadfb191cea3c	{"slim": ["answer"], "answer": {"id": "0.3.0-block", "due": null, "date": "2027-01-01", "redo": "auto", "claim": null, "lease": "1h", "setup": null, "state": "pending", "title": "Größe: block", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-block", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:29.858Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:29.950Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:29.902Z", "updated_at": "2027-01-01T08:42:29.950Z", "redacted_at": null, "stop_reason": "For the record.", "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	\N	t	2027-01-01 08:42:29.966033+00
operator	api:countersign-auto-bd6e7efc-bc4c-405d-ae58-28a3d3c89275	\\x2ace7370cbf1f7874ada8b41db9d73d7f750593fe2dd792e832d48faaca426cf	{"answer": {"created": true, "routine": {"id": "0.3.0-routine", "due": null, "cron": "@yearly", "redo": "auto", "agent": null, "every": null, "lease": "1h", "setup": null, "title": "Yearly", "commit": false, "labels": [], "missed": 0, "params": {}, "paused": true, "runner": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "imported": false, "metadata": {}, "priority": 0, "warnings": ["the cheat do_nothing passes: do nothing, and say whatever is asked for. Add a check of the outcome, which fails until the work is done. If there is none, have an operator look: {\\"type\\":\\"human_review\\"}"], "time_zone": "UTC", "workspace": null, "created_at": "2027-01-01T08:42:33.048Z", "depends_on": [], "description": null, "occurrences": 0, "hidden_files": null, "max_attempts": 3, "allow_no_work": false, "current_state": null, "current_task_id": null}}}	\N	t	2027-01-01 08:42:33.048979+00
operator	api:countersign-auto-0bea0797-a686-4ddc-911d-29d039f3368e	\\xd147af6b184bf611d33301fffcf01ef6f6677f1450bae2f8ad902613cd14b28f	{"slim": ["answer", "task"], "answer": {"task": {"id": "0.3.0-held", "due": null, "date": "2027-01-01", "redo": "auto", "claim": null, "lease": "1h", "setup": null, "state": "pending", "title": "Größe: held", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-held", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:30.317Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:30.317Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": null, "updated_at": "2027-01-01T08:42:30.317Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}, "created": true, "warnings": []}}	\N	t	2027-01-01 08:42:30.401623+00
operator	api:countersign-auto-b9a0d8ad-97d4-490c-aec3-4e5e85b858a5	\\xc4d34c14faaabca2d70ce13a2f1328f0a260fc851dbb4508abaccd0bd5ce2daa	{"slim": ["answer", "task"], "answer": {"task": {"id": "0.3.0-manual", "due": null, "date": "2027-01-01", "redo": "manual", "claim": null, "lease": "1h", "setup": null, "state": "pending", "title": "Größe: manual", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-manual", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:31.370Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:31.370Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": null, "updated_at": "2027-01-01T08:42:31.370Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}, "created": true, "warnings": ["the cheat do_nothing passes: do nothing, and say whatever is asked for. Add a check of the outcome, which fails until the work is done. If there is none, have an operator look: {\\"type\\":\\"human_review\\"}"]}}	\N	t	2027-01-01 08:42:31.371267+00
operator	api:countersign-auto-7455222b-db5b-4d91-aade-b8a11e37c83c	\\x	{"refusal": {"code": "wrong_state", "message": "This request was handled before, and its answer has been redacted. Read the task instead."}}	\N	t	2027-01-01 08:42:32.539679+00
ada	api:countersign-auto-5f090d8e-ea47-441f-9f31-0d4a0c3e1e35	\\x	{"refusal": {"code": "wrong_state", "message": "This request was handled before, and its answer has been redacted. Read the task instead."}}	\N	t	2027-01-01 08:42:32.727261+00
ada	api:countersign-auto-85e8cd25-a660-4155-aa7f-18e6e1e4633f	\\xb757be0566af696c1bf6770c4d7e9028416d37e6c5ca71b29bdf818a9db11203	{"slim": ["answer"], "answer": {"id": "0.3.0-manual", "due": null, "date": "2027-01-01", "redo": "manual", "claim": {"id": "b0ef773a-5bb6-410a-a936-969afb8944d1", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:31.518Z"}, "lease": "1h", "setup": null, "state": "correcting", "title": "Größe: manual", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-manual", "assignee": null, "attempts": 1, "baseline": null, "feedback": [{"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}], "priority": 0, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:31.370Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:31.638Z", "occurrence": null, "redo_cause": "attempt_failed", "routine_id": null, "started_at": "2027-01-01T08:42:31.370Z", "updated_at": "2027-01-01T08:42:31.638Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": {"at": "2027-01-01T08:42:31.638Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\"", "duration_ms": 0}], "folder": null, "reason": null, "attempt": 1, "verdict": "PARTIAL", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	\N	t	2027-01-01 08:42:31.552278+00
operator	api:countersign-auto-fe5e2916-59dc-4dff-b4ee-bea1e6961721	\\x7debe3bdb690cb8c10decc12c5ebead0b3dd418d58d8ffe6a2eafa9b00de38a4	{"slim": ["answer", "task"], "answer": {"task": {"id": "0.3.0-holding", "due": null, "date": "2027-01-01", "redo": "auto", "claim": null, "lease": "1h", "setup": null, "state": "pending", "title": "Größe: holding", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-holding", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:31.763Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:31.763Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": null, "updated_at": "2027-01-01T08:42:31.763Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}, "created": true, "warnings": ["the cheat do_nothing passes: do nothing, and say whatever is asked for. The checks pass already. If no change is the right outcome, set allow_no_work. Otherwise ask for the change, as in: {\\"type\\":\\"sql_count\\",\\"query\\":\\"select count(*) from stock\\",\\"delta\\":true,\\"min\\":1}"]}}	\N	t	2027-01-01 08:42:31.795418+00
ada	api:countersign-auto-51490d1e-455b-47c4-bae1-fa5c2817c621	\\x769b785d5225c12f4308fa74896ab3c3a14749b02aa21a123b4348a13f6b1492	{"slim": ["answer"], "answer": {"id": "0.3.0-holding", "due": null, "date": "2027-01-01", "redo": "auto", "claim": {"id": "e0e35910-866a-4799-8353-fa1ce9cc7b16", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:31.925Z"}, "lease": "1h", "setup": null, "state": "verified", "title": "Größe: holding", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-holding", "assignee": null, "attempts": 1, "baseline": null, "feedback": [], "priority": 0, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:31.763Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:32.065Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:31.763Z", "updated_at": "2027-01-01T08:42:32.065Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": {"at": "2027-01-01T08:42:32.065Z", "git": null, "checks": [{"name": "sql_count #1", "type": "sql_count", "status": "pass", "critical": false, "expected": "at least 1", "observed": "1", "duration_ms": 12}], "folder": null, "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	\N	t	2027-01-01 08:42:31.966053+00
operator	api:countersign-auto-f11676dd-7e02-4fd3-a5f1-c95daf8aed91	\\x2d8537f99b72bbb76e4f21c0534ea29ba3443515aa376df6d3ebcea5d4304acf	{"slim": ["answer", "task"], "answer": {"task": {"id": "0.3.0-reopen", "due": null, "date": "2027-01-01", "redo": "auto", "claim": null, "lease": "1h", "setup": null, "state": "pending", "title": "Größe: reopen", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-reopen", "assignee": null, "attempts": 0, "baseline": null, "feedback": [], "priority": 0, "revision": 1, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:32.129Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:32.129Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": null, "updated_at": "2027-01-01T08:42:32.129Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": [], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": null, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}, "created": true, "warnings": ["the cheat do_nothing passes: do nothing, and say whatever is asked for. Add a check of the outcome, which fails until the work is done. If there is none, have an operator look: {\\"type\\":\\"human_review\\"}"]}}	\N	t	2027-01-01 08:42:32.12961+00
(countersign)	routine:0.3.0-routine-by-hand-077ec6e7b404c9fefe063a5ae52ab999	\\x0f3b529f33aab3f46f508e66afffb531c50d00ddfb9213e3efefab44c7295388	{"answer": "0.3.0-routine.run-1"}	\N	f	2027-01-01 08:42:33.243705+00
ada	api:countersign-auto-1aa52afa-6303-4240-b6e1-2a70c815abab	\\x0b0ae787d539edcd523fe7a4c339412d251591071add82e881828eed88df9a4b	{"slim": ["answer"], "answer": {"id": "0.3.0-reopen", "due": null, "date": "2027-01-01", "redo": "auto", "claim": {"id": "81f5e4bf-014a-4e5e-82c7-a8a983be13d2", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:32.254Z"}, "lease": "1h", "setup": null, "state": "verified", "title": "Größe: reopen", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-reopen", "assignee": null, "attempts": 1, "baseline": null, "feedback": [], "priority": 0, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:32.129Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:32.366Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:32.129Z", "updated_at": "2027-01-01T08:42:32.366Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": {"at": "2027-01-01T08:42:32.366Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha beta\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"beta\\"", "observed": "\\"alpha beta\\"", "duration_ms": 0}], "folder": null, "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	\N	t	2027-01-01 08:42:32.27975+00
operator	api:countersign-auto-9160ce96-5eef-4329-b35e-47d031df5449	\\xd1830c4c128cdb52a3b209af382b2c8cd6d5806b084bdc66f1e463a99b87a0e7	{"slim": ["answer"], "answer": {"id": "0.3.0-reopen", "due": null, "date": "2027-01-01", "redo": "auto", "claim": {"id": "81f5e4bf-014a-4e5e-82c7-a8a983be13d2", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:32.254Z"}, "lease": "1h", "setup": null, "state": "verified", "title": "Größe: reopen", "commit": false, "due_at": null, "hidden": false, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "0.3.0-reopen", "assignee": null, "attempts": 1, "baseline": null, "feedback": [], "priority": 0, "revision": 4, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:32.129Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:32.366Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:32.129Z", "updated_at": "2027-01-01T08:42:32.416Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": ["ada"], "ended_leases": 0, "hidden_files": null, "max_attempts": 3, "verification": {"at": "2027-01-01T08:42:32.366Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha beta\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"beta\\"", "observed": "\\"alpha beta\\"", "duration_ms": 0}], "folder": null, "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": "0.3.0-reopen.fix-1", "workspace_from_claim": false}}	\N	t	2027-01-01 08:42:32.416878+00
operator	api:countersign-auto-b642cf6b-e1ea-4db0-9474-8713cbeeb4a5	\\xa938dbd75c5ca0661b8fadd02bd7f0727e5b2bcfc749fcd2efd27598e8e15046	{"answer": {"id": "0.3.0-routine.run-1", "due": null, "date": "2027-01-01", "redo": "auto", "agent": null, "lease": "1h", "setup": null, "state": "pending", "title": "Yearly", "waits": {"on": "agent", "detail": "any"}, "commit": false, "due_at": null, "holder": null, "labels": [], "params": {}, "runner": null, "overdue": false, "root_id": "0.3.0-routine.run-1", "assignee": null, "attempts": 0, "baseline": null, "criteria": [{"type": "result_contains", "pattern": "alpha"}, {"type": "result_contains", "pattern": "beta"}], "feedback": [], "imported": false, "metadata": {}, "priority": 0, "worktree": null, "workspace": null, "created_at": "2027-01-01T08:42:33.250Z", "depends_on": [], "redo_cause": null, "routine_id": "0.3.0-routine", "started_at": null, "updated_at": "2027-01-01T08:42:33.250Z", "description": null, "redacted_at": null, "stop_reason": null, "waiting_for": [], "expectations": [{"name": "result_contains #1", "detail": null, "critical": false, "expected": "a result with \\"alpha\\"", "needs_baseline": false}, {"name": "result_contains #2", "detail": null, "critical": false, "expected": "a result with \\"beta\\"", "needs_baseline": false}], "hidden_files": null, "max_attempts": 3, "placeholders": [], "verification": null, "workflow_url": "http://127.0.0.1:15831/namespaces/default/workflows/task%3A0.3.0-routine.run-1", "allow_no_work": false, "attempts_left": 3, "waiting_until": null, "lease_expires_at": null, "criteria_revision": 1, "correction_task_id": null}}	\N	t	2027-01-01 08:42:33.470288+00
surveillance	api:sweep-90e4e860-1af7.fail	\\x1492e17850d71c1a59af6351840afb21a18f2fb79f0a613ad49a7ccb8d51e5a0	{"slim": ["answer"], "answer": {"id": "sweep-90e4e860-1af7.fail", "due": null, "date": "2027-01-01", "redo": "auto", "claim": {"id": "50f90770-20f4-420e-b38d-2518f8b77866", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:34.179Z"}, "lease": "1h", "setup": null, "state": "rejected", "title": "A canary that must fail", "commit": false, "due_at": null, "hidden": true, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "sweep-90e4e860-1af7.fail", "assignee": "surveillance", "attempts": 1, "baseline": null, "feedback": [{"name": "result_contains #1", "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\""}, {"name": "no_error #2", "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\""}, {"name": "sql_count #3", "expected": "exactly 3", "observed": "2"}], "priority": 0, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:33.904Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:34.470Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:33.904Z", "updated_at": "2027-01-01T08:42:34.470Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": ["surveillance"], "ended_leases": 0, "hidden_files": null, "max_attempts": 1, "verification": {"at": "2027-01-01T08:42:34.470Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\"", "duration_ms": 111}, {"name": "no_error #2", "type": "no_error", "status": "fail", "critical": false, "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\"", "duration_ms": 110}, {"name": "sql_count #3", "type": "sql_count", "status": "fail", "critical": false, "expected": "exactly 3", "observed": "2", "duration_ms": 21}], "folder": null, "reason": null, "attempt": 1, "verdict": "FAIL", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	\N	f	2027-01-01 08:42:34.221427+00
surveillance	api:sweep-90e4e860-1af7.pass	\\xfebf5803cf092fb92c09237670ff8b57f9260af48eb31bffca38c946f7f37f01	{"slim": ["answer"], "answer": {"id": "sweep-90e4e860-1af7.pass", "due": null, "date": "2027-01-01", "redo": "auto", "claim": {"id": "e381ee53-36fd-4e6f-a5d1-3b1dd06e0039", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:34.196Z"}, "lease": "1h", "setup": null, "state": "verified", "title": "A canary that must pass", "commit": false, "due_at": null, "hidden": true, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "sweep-90e4e860-1af7.pass", "assignee": "surveillance", "attempts": 1, "baseline": null, "feedback": [], "priority": 0, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:33.904Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:34.654Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:33.904Z", "updated_at": "2027-01-01T08:42:34.654Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": ["surveillance"], "ended_leases": 0, "hidden_files": null, "max_attempts": 1, "verification": {"at": "2027-01-01T08:42:34.654Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "\\"The canary sings.\\"", "duration_ms": 161}, {"name": "no_error #2", "type": "no_error", "status": "pass", "critical": false, "expected": "a result without an error line or stack trace", "observed": "none", "duration_ms": 161}, {"name": "sql_count #3", "type": "sql_count", "status": "pass", "critical": false, "expected": "exactly 2", "observed": "2", "duration_ms": 21}], "folder": null, "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	\N	f	2027-01-01 08:42:34.285424+00
surveillance	api:sweep-90e4e860-1af7	\\xca3ad811c1ef050ecaaf0ce63a038758a439152a79f604aa15d896cbe7cf0893	{"slim": ["answer"], "answer": {"id": "sweep-90e4e860-1af7", "due": null, "date": "2027-01-01", "redo": "auto", "claim": {"id": "18586fe5-6358-4c49-a4d4-efd815426fb5", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:35.194Z"}, "lease": "1h", "setup": null, "state": "verified", "title": "Leave nothing stuck", "commit": false, "due_at": null, "hidden": true, "labels": [], "review": null, "runner": null, "overdue": false, "root_id": "sweep-90e4e860-1af7", "assignee": "surveillance", "attempts": 1, "baseline": null, "feedback": [], "priority": 0, "revision": 3, "worktree": null, "import_id": null, "neglected": false, "workspace": null, "created_at": "2027-01-01T08:42:35.122Z", "depends_on": [], "fix_number": 0, "idle_since": "2027-01-01T08:42:35.332Z", "occurrence": null, "redo_cause": null, "routine_id": null, "started_at": "2027-01-01T08:42:35.122Z", "updated_at": "2027-01-01T08:42:35.332Z", "redacted_at": null, "stop_reason": null, "waiting_for": [], "contributors": ["surveillance"], "ended_leases": 0, "hidden_files": null, "max_attempts": 1, "verification": {"at": "2027-01-01T08:42:35.332Z", "git": null, "checks": [{"name": "its report is stored", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 1", "observed": "1", "duration_ms": 53}, {"name": "both canaries got their verdicts", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 2", "observed": "2", "duration_ms": 60}, {"name": "no idle task is left unescalated", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 0", "observed": "0", "duration_ms": 62}], "folder": null, "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}, "allow_no_work": false, "criteria_revision": 1, "correction_task_id": null, "workspace_from_claim": false}}	\N	f	2027-01-01 08:42:35.210192+00
operator	api:countersign-auto-d58ace68-da49-4d8c-b7f2-11830d84192c	\\x6169719825eaac5d7e7cfe89afd305d836acb7a5ace242c3b16907c3f1192e02	{"answer": {"id": "sweep-90e4e860-1af7", "errors": {"ids": [], "count": 0}, "memory": {"cause": null, "embedded": 0}, "canaries": [{"ok": true, "task_id": "sweep-90e4e860-1af7.pass", "expected": "verified", "observed": "verified"}, {"ok": true, "task_id": "sweep-90e4e860-1af7.fail", "expected": "rejected", "observed": "rejected"}], "examined": 10, "rechecks": {"error": 0, "holds": 1, "waiting": 0, "regressed": 0}, "verified": true, "escalated": {"ids": [], "count": 0}, "rechecked": {"ids": [], "count": 0}, "restarted": {"ids": [], "count": 0}, "started_at": "2027-01-01T08:42:33.634Z", "finished_at": "2027-01-01T08:42:35.107Z", "verification": {"checks": [{"name": "its report is stored", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 1", "observed": "1", "duration_ms": 53}, {"name": "both canaries got their verdicts", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 2", "observed": "2", "duration_ms": 60}, {"name": "no idle task is left unescalated", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 0", "observed": "0", "duration_ms": 62}], "verdict": "PASS"}, "routines_restored": {"ids": [], "count": 0}}}	\N	t	2027-01-01 08:42:35.504876+00
\.


--
-- Data for Name: routines; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.routines (id, job, cron, every, time_zone, paused, import_id, metadata, occurrences, revision, scheduled_revision, created_at, changed_at, deleted_at, schedule_error, made_by_apply, paused_in_file) FROM stdin;
0.3.0-routine	{"lease": "1h", "title": "Yearly", "criteria": [{"type": "result_contains", "traits": {"expected": "a result with \\"alpha\\"", "reads_only_result": true}, "pattern": "alpha"}, {"type": "result_contains", "traits": {"expected": "a result with \\"beta\\"", "reads_only_result": true}, "pattern": "beta"}], "depends_on": [], "max_attempts": 3}	@yearly	\N	UTC	t	\N	{}	1	1	1	2027-01-01 08:42:33.048979+00	2027-01-01 08:42:33.048979+00	\N	\N	f	f
\.


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.sessions (sha256, token_id, expires_at) FROM stdin;
\.


--
-- Data for Name: sign_in_codes; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.sign_in_codes (sha256, token_id, expires_at) FROM stdin;
\\xcfd2f9ee6be83af037a291de0217e0d92f65598b3488d32e5f6aef51be2573e7	1	2027-01-01 09:42:28.447045+00
\.


--
-- Data for Name: snapshots; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.snapshots (digest, packed) FROM stdin;
-el0kgATRUpOw1qFo4-pWVNEqDTvEmSXr93_Z2kpA2E	H4sIAAAAAAAAA1MyVAIAyg211wMAAAA=
-QFdoo3WC4aEvxrCIlzjH9EdNUgOHJZNc-hkFkE9njg	H4sIAAAAAAAAA22PMU/DMBSE/wq6CaSHiO3ELl5bhg6IoWUAhCI3vIaINK6cF2hU5b+jVGJjvbvvk+6M3VB9sfTwZ+jCwL9BgbBQmXZaO61yba1VhbUg3LrCZcbdZyrPlTMuzwzeJ0KKPxfBf5THtbrBROhZpOnqy3DbHPg1dgyPB6nunrdLEFZBeCNjO6frzRNdPa5eQFh3wuk7tH/VMfZSJ+5B2I3CoYyDHAeBxyefQGir8hA7lpBGeMxiPkkK5b6NQcqPpm7mtzCYpl+sixAa/gAAAA==
\.


--
-- Data for Name: sql_requests; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.sql_requests (id, "position", action, actor, task_id, body, from_table, at, due_at, outcome, answered_at) FROM stdin;
\.


--
-- Data for Name: stale_rows; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.stale_rows (id, row_id, due_at, failed, redacts) FROM stdin;
\.


--
-- Data for Name: submissions; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.submissions (task_id, attempt, agent, result, at, traceparent, redacted) FROM stdin;
0.3.0-verified	1	ada	alpha beta	2027-01-01 08:42:28.694+00	\N	f
0.3.0-correcting	1	ada	alpha	2027-01-01 08:42:28.919+00	\N	f
0.3.0-rejected	1	ada	nothing	2027-01-01 08:42:29.183+00	\N	f
0.3.0-reviewed	1	ada	See it.	2027-01-01 08:42:29.393+00	\N	f
0.3.0-manual	1	ada	alpha	2027-01-01 08:42:31.518+00	\N	f
0.3.0-holding	1	ada	It is in stock.	2027-01-01 08:42:31.925+00	\N	f
0.3.0-reopen	1	ada	alpha beta	2027-01-01 08:42:32.254+00	\N	f
0.3.0-redact	1	ada	[redacted]	2027-01-01 08:42:32.704+00	\N	t
sweep-90e4e860-1af7.fail	1	surveillance	Error: all done	2027-01-01 08:42:34.179+00	\N	f
sweep-90e4e860-1af7.pass	1	surveillance	The canary sings.	2027-01-01 08:42:34.196+00	\N	f
sweep-90e4e860-1af7	1	surveillance	Examined 10 open tasks.	2027-01-01 08:42:35.194+00	\N	f
\.


--
-- Data for Name: surveillance; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.surveillance (only_row, cron, late_at) FROM stdin;
t	0 */6 * * *	2027-01-01 12:15:00+00
\.


--
-- Data for Name: sweeps; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.sweeps (id, started_at, idle_before, last_position, report, finished_at) FROM stdin;
sweep-90e4e860-1af7	2027-01-01 08:42:33.634+00	2027-01-01 02:42:33.634+00	17	{"id": "sweep-90e4e860-1af7", "errors": {"ids": [], "count": 0}, "memory": {"cause": null, "embedded": 0}, "canaries": [{"ok": true, "task_id": "sweep-90e4e860-1af7.pass", "expected": "verified", "observed": "verified"}, {"ok": true, "task_id": "sweep-90e4e860-1af7.fail", "expected": "rejected", "observed": "rejected"}], "examined": 10, "rechecks": {"error": 0, "holds": 1, "waiting": 0, "regressed": 0}, "escalated": {"ids": [], "count": 0}, "rechecked": {"ids": [], "count": 0}, "restarted": {"ids": [], "count": 0}, "started_at": "2027-01-01T08:42:33.634Z", "finished_at": "2027-01-01T08:42:35.107Z", "routines_restored": {"ids": [], "count": 0}}	2027-01-01 08:42:35.397735+00
\.


--
-- Data for Name: task_labels; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.task_labels (label, "position", state, queue, priority) FROM stdin;
nightly	11	pending		5
\.


--
-- Data for Name: task_table; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.task_table (only_row, columns, words, id_pattern) FROM stdin;
\.


--
-- Data for Name: tasks; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.tasks (id, "position", revision, state, title, description, assignee, workspace, lease, criteria, criteria_revision, depends_on, attempts, max_attempts, claim, ended_leases, contributors, stop_reason, review, verification, feedback, root_id, fix_number, correction_task_id, routine_id, occurrence, import_id, metadata, hidden, idle_since, neglected, created_at, updated_at, started_at, runner, worktree, baseline, workspace_from_claim, params, date, redo, allow_no_work, redo_cause, commit, setup, hidden_files, redacted_at, labels, priority, due, due_at, overdue) FROM stdin;
0.3.0-verified	1	3	verified	Größe: verified	\N	\N	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"alpha\\"", "reads_only_result": true}, "pattern": "alpha"}, {"type": "result_contains", "traits": {"expected": "a result with \\"beta\\"", "reads_only_result": true}, "pattern": "beta"}]	1	{}	1	3	{"id": "95fc4bad-ddc4-433f-a941-b36bf6e872a0", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:28.694Z"}	0	{ada}	\N	\N	{"at": "2027-01-01T08:42:28.781Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha beta\\"", "duration_ms": 11}, {"name": "result_contains #2", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"beta\\"", "observed": "\\"alpha beta\\"", "duration_ms": 1}], "folder": null, "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}	[]	0.3.0-verified	0	\N	\N	\N	\N	{}	f	2027-01-01 08:42:28.781+00	f	2027-01-01 08:42:28.518+00	2027-01-01 08:42:28.781+00	2027-01-01 08:42:28.518+00	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-correcting	2	3	correcting	Größe: correcting	\N	\N	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"alpha\\"", "reads_only_result": true}, "pattern": "alpha"}, {"type": "result_contains", "traits": {"expected": "a result with \\"beta\\"", "reads_only_result": true}, "pattern": "beta"}]	1	{}	1	3	{"id": "b8198cdd-75c7-49d9-beaa-c7eb4d307965", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2027-01-01T09:42:28.989Z", "held_since": "2027-01-01T08:42:28.989Z"}	0	{ada}	\N	\N	{"at": "2027-01-01T08:42:28.989Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\"", "duration_ms": 0}], "folder": null, "reason": null, "attempt": 1, "verdict": "PARTIAL", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}	[{"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}]	0.3.0-correcting	0	\N	\N	\N	\N	{}	f	2027-01-01 08:42:28.989+00	f	2027-01-01 08:42:28.85+00	2027-01-01 08:42:28.989+00	2027-01-01 08:42:28.85+00	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-rejected.fix-1	4	1	pending	Größe: rejected	\N	\N	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"alpha\\"", "reads_only_result": true}, "pattern": "alpha"}, {"type": "result_contains", "traits": {"expected": "a result with \\"beta\\"", "reads_only_result": true}, "pattern": "beta"}]	1	{}	0	3	\N	0	{ada}	\N	\N	\N	[{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}]	0.3.0-rejected	1	\N	\N	\N	\N	{}	f	2027-01-01 08:42:29.263+00	f	2027-01-01 08:42:29.263+00	2027-01-01 08:42:29.263+00	2027-01-01 08:42:29.064+00	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-rejected	3	3	rejected	Größe: rejected	\N	\N	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"alpha\\"", "reads_only_result": true}, "pattern": "alpha"}, {"type": "result_contains", "traits": {"expected": "a result with \\"beta\\"", "reads_only_result": true}, "pattern": "beta"}]	1	{}	1	3	{"id": "a97136ac-8aaa-48da-87c8-4a91ce5d5959", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:29.183Z"}	0	{ada}	\N	\N	{"at": "2027-01-01T08:42:29.263Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\"", "duration_ms": 0}], "folder": null, "reason": null, "attempt": 1, "verdict": "FAIL", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}	[{"name": "result_contains #1", "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\""}, {"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\""}]	0.3.0-rejected	0	0.3.0-rejected.fix-1	\N	\N	\N	{}	f	2027-01-01 08:42:29.263+00	f	2027-01-01 08:42:29.064+00	2027-01-01 08:42:29.263+00	2027-01-01 08:42:29.064+00	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-reviewed	5	3	pending_review	Größe: reviewed	\N	\N	\N	1h	[{"type": "human_review", "traits": {"expected": "an operator's approval", "waits_for_person": true}}]	1	{}	1	3	{"id": "c09c71c7-1ae5-42ad-b0ef-698e27531a13", "agent": "ada", "ended": false, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:29.393Z"}	0	{ada}	\N	{"round": 2, "due_at": null, "errors": 0, "started_at": "2027-01-01T08:42:29.393Z"}	{"at": "2027-01-01T08:42:29.439Z", "git": null, "checks": [{"name": "human_review #1", "type": "human_review", "status": "skipped", "critical": false, "expected": "an operator's approval", "observed": "waits for an operator"}], "folder": null, "reason": null, "attempt": 1, "verdict": null, "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}	[]	0.3.0-reviewed	0	\N	\N	\N	\N	{}	f	2027-01-01 08:42:29.393+00	f	2027-01-01 08:42:29.31+00	2027-01-01 08:42:29.439+00	2027-01-01 08:42:29.31+00	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-waiting	6	1	pending	Größe: waiting	\N	\N	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"alpha\\"", "reads_only_result": true}, "pattern": "alpha"}, {"type": "result_contains", "traits": {"expected": "a result with \\"beta\\"", "reads_only_result": true}, "pattern": "beta"}]	1	{0.3.0-correcting}	0	3	\N	0	{}	\N	\N	\N	[]	0.3.0-waiting	0	\N	\N	\N	\N	{}	f	2027-01-01 08:42:29.482+00	f	2027-01-01 08:42:29.482+00	2027-01-01 08:42:29.482+00	\N	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-cancelled	7	2	cancelled	Größe: cancelled	\N	\N	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"alpha\\"", "reads_only_result": true}, "pattern": "alpha"}, {"type": "result_contains", "traits": {"expected": "a result with \\"beta\\"", "reads_only_result": true}, "pattern": "beta"}]	1	{}	0	3	\N	0	{}	\N	\N	\N	[]	0.3.0-cancelled	0	\N	\N	\N	\N	{}	f	2027-01-01 08:42:29.516+00	f	2027-01-01 08:42:29.516+00	2027-01-01 08:42:29.607+00	\N	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-fail	8	3	failed	Größe: fail	\N	\N	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"alpha\\"", "reads_only_result": true}, "pattern": "alpha"}, {"type": "result_contains", "traits": {"expected": "a result with \\"beta\\"", "reads_only_result": true}, "pattern": "beta"}]	1	{}	0	3	{"id": "8483fe12-a735-422d-a654-91be1c78636c", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:29.763Z"}	0	{ada}	For the record.	\N	\N	[]	0.3.0-fail	0	\N	\N	\N	\N	{}	f	2027-01-01 08:42:29.763+00	f	2027-01-01 08:42:29.696+00	2027-01-01 08:42:29.811+00	2027-01-01 08:42:29.763+00	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-block	9	3	pending	Größe: block	\N	\N	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"alpha\\"", "reads_only_result": true}, "pattern": "alpha"}, {"type": "result_contains", "traits": {"expected": "a result with \\"beta\\"", "reads_only_result": true}, "pattern": "beta"}]	1	{}	0	3	\N	0	{ada}	For the record.	\N	\N	[]	0.3.0-block	0	\N	\N	\N	\N	{}	f	2027-01-01 08:42:29.95+00	f	2027-01-01 08:42:29.858+00	2027-01-01 08:42:29.95+00	2027-01-01 08:42:29.902+00	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-held	10	2	in_progress	Größe: held	\N	\N	\N	1h	[{"max": 1, "min": 1, "type": "sql_count", "delta": true, "query": "select count(*) from stock", "traits": {"baseline": ["source", "query"], "expected": "a change of exactly 1 since the baseline", "detail_field": "query"}}, {"type": "sql_unchanged", "query": "select * from stock where item = 1", "traits": {"baseline": ["source", "query"], "expected": "the same rows as at the baseline", "is_guard": true, "detail_field": "query"}}]	1	{}	0	3	{"id": "71f96011-7e4a-4592-b406-66acc523e214", "agent": "ada", "ended": false, "overdue": false, "expires_at": "2027-01-01T09:42:31.154Z", "held_since": "2027-01-01T08:42:31.154Z"}	0	{ada}	\N	\N	\N	[]	0.3.0-held	0	\N	\N	\N	\N	{}	f	2027-01-01 08:42:31.154+00	f	2027-01-01 08:42:30.317+00	2027-01-01 08:42:31.154+00	2027-01-01 08:42:30.654+00	\N	\N	{"taken_at": "2027-01-01T08:42:31.154Z", "warnings": [], "snapshots": ["-el0kgATRUpOw1qFo4-pWVNEqDTvEmSXr93_Z2kpA2E", "-QFdoo3WC4aEvxrCIlzjH9EdNUgOHJZNc-hkFkE9njg"], "passed_before_work": false}	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-ordered	11	1	pending	Größe: ordered	\N	\N	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"alpha\\"", "reads_only_result": true}, "pattern": "alpha"}, {"type": "result_contains", "traits": {"expected": "a result with \\"beta\\"", "reads_only_result": true}, "pattern": "beta"}]	1	{}	0	3	\N	0	{}	\N	\N	\N	[]	0.3.0-ordered	0	\N	\N	\N	\N	{}	f	2027-01-01 08:42:31.288+00	f	2027-01-01 08:42:31.288+00	2027-01-01 08:42:31.288+00	\N	\N	\N	\N	f	{"region": "eu"}	2027-01-01	auto	f	\N	f	\N	\N	\N	{nightly}	5	2100-01-01T00:00:00Z	2100-01-01 00:00:00+00	f
0.3.0-routine.run-1	17	1	pending	Yearly	\N	\N	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"alpha\\"", "reads_only_result": true}, "pattern": "alpha"}, {"type": "result_contains", "traits": {"expected": "a result with \\"beta\\"", "reads_only_result": true}, "pattern": "beta"}]	1	{}	0	3	\N	0	{}	\N	\N	\N	[]	0.3.0-routine.run-1	0	\N	0.3.0-routine	1	\N	{}	f	2027-01-01 08:42:33.25+00	f	2027-01-01 08:42:33.25+00	2027-01-01 08:42:33.25+00	\N	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-manual	12	3	correcting	Größe: manual	\N	\N	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"alpha\\"", "reads_only_result": true}, "pattern": "alpha"}, {"type": "result_contains", "traits": {"expected": "a result with \\"beta\\"", "reads_only_result": true}, "pattern": "beta"}]	1	{}	1	3	{"id": "b0ef773a-5bb6-410a-a936-969afb8944d1", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:31.518Z"}	0	{ada}	\N	\N	{"at": "2027-01-01T08:42:31.638Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\"", "duration_ms": 0}], "folder": null, "reason": null, "attempt": 1, "verdict": "PARTIAL", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}	[{"name": "result_contains #2", "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\""}]	0.3.0-manual	0	\N	\N	\N	\N	{}	f	2027-01-01 08:42:31.638+00	f	2027-01-01 08:42:31.37+00	2027-01-01 08:42:31.638+00	2027-01-01 08:42:31.37+00	\N	\N	\N	f	{}	2027-01-01	manual	f	attempt_failed	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-holding	13	3	verified	Größe: holding	\N	\N	\N	1h	[{"min": 1, "type": "sql_count", "query": "select count(*) from stock", "traits": {"expected": "at least 1", "detail_field": "query"}, "holds_for": "3660d"}]	1	{}	1	3	{"id": "e0e35910-866a-4799-8353-fa1ce9cc7b16", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:31.925Z"}	0	{ada}	\N	\N	{"at": "2027-01-01T08:42:32.065Z", "git": null, "checks": [{"name": "sql_count #1", "type": "sql_count", "status": "pass", "critical": false, "expected": "at least 1", "observed": "1", "duration_ms": 12}], "folder": null, "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}	[]	0.3.0-holding	0	\N	\N	\N	\N	{}	f	2027-01-01 08:42:32.065+00	f	2027-01-01 08:42:31.763+00	2027-01-01 08:42:32.065+00	2027-01-01 08:42:31.763+00	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-reopen.fix-1	15	1	pending	Größe: reopen	\N	\N	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"alpha\\"", "reads_only_result": true}, "pattern": "alpha"}, {"type": "result_contains", "traits": {"expected": "a result with \\"beta\\"", "reads_only_result": true}, "pattern": "beta"}]	1	{}	0	3	\N	0	{ada}	\N	\N	\N	[{"name": "reopened by operator", "expected": "work that stays done", "observed": "For the record."}]	0.3.0-reopen	1	\N	\N	\N	\N	{}	f	2027-01-01 08:42:32.416+00	f	2027-01-01 08:42:32.416+00	2027-01-01 08:42:32.416+00	2027-01-01 08:42:32.129+00	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-reopen	14	4	verified	Größe: reopen	\N	\N	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"alpha\\"", "reads_only_result": true}, "pattern": "alpha"}, {"type": "result_contains", "traits": {"expected": "a result with \\"beta\\"", "reads_only_result": true}, "pattern": "beta"}]	1	{}	1	3	{"id": "81f5e4bf-014a-4e5e-82c7-a8a983be13d2", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:32.254Z"}	0	{ada}	\N	\N	{"at": "2027-01-01T08:42:32.366Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha beta\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"beta\\"", "observed": "\\"alpha beta\\"", "duration_ms": 0}], "folder": null, "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}	[]	0.3.0-reopen	0	0.3.0-reopen.fix-1	\N	\N	\N	{}	f	2027-01-01 08:42:32.366+00	f	2027-01-01 08:42:32.129+00	2027-01-01 08:42:32.416+00	2027-01-01 08:42:32.129+00	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
0.3.0-redact	16	4	verified	[redacted]	\N	\N	\N	1h	[{"type": "result_contains", "traits": {"expected": "[redacted]", "reads_only_result": true}}, {"type": "result_contains", "traits": {"expected": "[redacted]", "reads_only_result": true}}]	1	{}	1	3	{"id": "27b749ee-ae02-4a2b-94f4-0305988bc86d", "agent": "ada", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:32.704Z"}	0	{ada}	\N	\N	{"at": "2027-01-01T08:42:32.824Z", "git": null, "checks": [{"name": "[redacted]", "type": "result_contains", "status": "pass", "critical": false, "expected": "[redacted]", "observed": "[redacted]", "duration_ms": 0}, {"name": "[redacted]", "type": "result_contains", "status": "pass", "critical": false, "expected": "[redacted]", "observed": "[redacted]", "duration_ms": 0}], "folder": null, "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}	[]	0.3.0-redact	0	\N	\N	\N	\N	{}	f	2027-01-01 08:42:32.824+00	f	2027-01-01 08:42:32.538+00	2027-01-01 08:42:32.824+00	2027-01-01 08:42:32.538+00	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	2027-01-01 08:42:32.903024+00	{}	0	\N	\N	f
sweep-90e4e860-1af7.fail	19	3	rejected	A canary that must fail	\N	surveillance	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"the canary sings\\"", "reads_only_result": true}, "pattern": "the canary sings"}, {"type": "no_error", "traits": {"expected": "a result without an error line or stack trace", "reads_only_result": true}}, {"max": 3, "min": 3, "type": "sql_count", "query": "select 1 + 1", "traits": {"expected": "exactly 3", "detail_field": "query"}}]	1	{}	1	1	{"id": "50f90770-20f4-420e-b38d-2518f8b77866", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:34.179Z"}	0	{surveillance}	\N	\N	{"at": "2027-01-01T08:42:34.470Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\"", "duration_ms": 111}, {"name": "no_error #2", "type": "no_error", "status": "fail", "critical": false, "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\"", "duration_ms": 110}, {"name": "sql_count #3", "type": "sql_count", "status": "fail", "critical": false, "expected": "exactly 3", "observed": "2", "duration_ms": 21}], "folder": null, "reason": null, "attempt": 1, "verdict": "FAIL", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}	[{"name": "result_contains #1", "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\""}, {"name": "no_error #2", "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\""}, {"name": "sql_count #3", "expected": "exactly 3", "observed": "2"}]	sweep-90e4e860-1af7.fail	0	\N	\N	\N	\N	{}	t	2027-01-01 08:42:34.47+00	f	2027-01-01 08:42:33.904+00	2027-01-01 08:42:34.47+00	2027-01-01 08:42:33.904+00	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
sweep-90e4e860-1af7	20	3	verified	Leave nothing stuck	\N	surveillance	\N	1h	[{"max": 1, "min": 1, "name": "its report is stored", "type": "sql_count", "query": "select count(*) from countersign.sweeps where id = {{task_id}} and report is not null", "source": "@ledger", "traits": {"expected": "exactly 1", "detail_field": "query", "placeholders": ["task_id"]}, "critical": true}, {"max": 2, "min": 2, "name": "both canaries got their verdicts", "type": "sql_count", "query": "select count(*) from countersign.tasks\\n     where (id, state) in (({{task_id}} || '.pass', 'verified'), ({{task_id}} || '.fail', 'rejected'))", "source": "@ledger", "traits": {"expected": "exactly 2", "detail_field": "query", "placeholders": ["task_id"]}, "critical": true}, {"max": 0, "min": 0, "name": "no idle task is left unescalated", "type": "sql_count", "query": "select count(*) from countersign.sweeps s, countersign.tasks t\\n     where s.id = {{task_id}} and t.position <= s.last_position and t.updated_at < s.started_at and not t.hidden\\n       and t.state in ('pending', 'correcting', 'pending_review') and t.idle_since < s.idle_before\\n       and (t.review -> 'waiting' is null or (t.review ->> 'due_at')::timestamptz < s.started_at)\\n       and not exists (\\n         select from countersign.escalations e\\n         where e.task_id = t.id and coalesce(e.closed_at, 'infinity') > s.idle_before)\\n       and not exists (\\n         select from unnest(t.depends_on) needed where coalesce(countersign.verified_at(needed), 'infinity') >= s.idle_before)", "source": "@ledger", "traits": {"expected": "exactly 0", "detail_field": "query", "placeholders": ["task_id"]}, "critical": true}]	1	{}	1	1	{"id": "18586fe5-6358-4c49-a4d4-efd815426fb5", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:35.194Z"}	0	{surveillance}	\N	\N	{"at": "2027-01-01T08:42:35.332Z", "git": null, "checks": [{"name": "its report is stored", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 1", "observed": "1", "duration_ms": 53}, {"name": "both canaries got their verdicts", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 2", "observed": "2", "duration_ms": 60}, {"name": "no idle task is left unescalated", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 0", "observed": "0", "duration_ms": 62}], "folder": null, "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}	[]	sweep-90e4e860-1af7	0	\N	\N	\N	\N	{}	t	2027-01-01 08:42:35.332+00	f	2027-01-01 08:42:35.122+00	2027-01-01 08:42:35.332+00	2027-01-01 08:42:35.122+00	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
sweep-90e4e860-1af7.pass	18	3	verified	A canary that must pass	\N	surveillance	\N	1h	[{"type": "result_contains", "traits": {"expected": "a result with \\"the canary sings\\"", "reads_only_result": true}, "pattern": "the canary sings"}, {"type": "no_error", "traits": {"expected": "a result without an error line or stack trace", "reads_only_result": true}}, {"max": 2, "min": 2, "type": "sql_count", "query": "select 1 + 1", "traits": {"expected": "exactly 2", "detail_field": "query"}}]	1	{}	1	1	{"id": "e381ee53-36fd-4e6f-a5d1-3b1dd06e0039", "agent": "surveillance", "ended": true, "overdue": false, "expires_at": null, "held_since": "2027-01-01T08:42:34.196Z"}	0	{surveillance}	\N	\N	{"at": "2027-01-01T08:42:34.654Z", "git": null, "checks": [{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "\\"The canary sings.\\"", "duration_ms": 161}, {"name": "no_error #2", "type": "no_error", "status": "pass", "critical": false, "expected": "a result without an error line or stack trace", "observed": "none", "duration_ms": 161}, {"name": "sql_count #3", "type": "sql_count", "status": "pass", "critical": false, "expected": "exactly 2", "observed": "2", "duration_ms": 21}], "folder": null, "reason": null, "attempt": 1, "verdict": "PASS", "imported": false, "heuristic": false, "decided_by": null, "criteria_revision": 1, "passed_before_work": false, "folder_chosen_by_agent": false}	[]	sweep-90e4e860-1af7.pass	0	\N	\N	\N	\N	{}	t	2027-01-01 08:42:34.654+00	f	2027-01-01 08:42:33.904+00	2027-01-01 08:42:34.654+00	2027-01-01 08:42:33.904+00	\N	\N	\N	f	{}	2027-01-01	auto	f	\N	f	\N	\N	\N	{}	0	\N	\N	f
\.


--
-- Data for Name: tokens; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.tokens (id, name, role, sha256, created_at, revoked_at) FROM stdin;
1	operator	operator	\\xb4b9b657352b038e453fb19032e92e34c6843c56ecb8d4631004fc2669fac167	2027-01-01 08:42:26.390005+00	\N
2	ada	agent	\\x8098e771b50fb25d29aa3cc6587864eceb696262108c8ae68ffc1bfedbbe0edb	2027-01-01 08:42:28.486604+00	\N
\.


--
-- Data for Name: verifications; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.verifications (id, task_id, attempt, criteria_revision, verdict, checks, decided_by, reason, imported, at, git, passed_before_work, heuristic, folder, folder_chosen_by_agent, old_work) FROM stdin;
1	0.3.0-verified	1	1	PASS	[{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha beta\\"", "duration_ms": 11}, {"name": "result_contains #2", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"beta\\"", "observed": "\\"alpha beta\\"", "duration_ms": 1}]	\N	\N	f	2027-01-01 08:42:28.781+00	\N	f	f	\N	f	f
2	0.3.0-correcting	1	1	PARTIAL	[{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\"", "duration_ms": 0}]	\N	\N	f	2027-01-01 08:42:28.989+00	\N	f	f	\N	f	f
3	0.3.0-rejected	1	1	FAIL	[{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "no match in \\"nothing\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"nothing\\"", "duration_ms": 0}]	\N	\N	f	2027-01-01 08:42:29.263+00	\N	f	f	\N	f	f
4	0.3.0-reviewed	1	1	\N	[{"name": "human_review #1", "type": "human_review", "status": "skipped", "critical": false, "expected": "an operator's approval", "observed": "waits for an operator"}]	\N	\N	f	2027-01-01 08:42:29.439+00	\N	f	f	\N	f	f
5	0.3.0-manual	1	1	PARTIAL	[{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"beta\\"", "observed": "no match in \\"alpha\\"", "duration_ms": 0}]	\N	\N	f	2027-01-01 08:42:31.638+00	\N	f	f	\N	f	f
6	0.3.0-holding	1	1	PASS	[{"name": "sql_count #1", "type": "sql_count", "status": "pass", "critical": false, "expected": "at least 1", "observed": "1", "duration_ms": 12}]	\N	\N	f	2027-01-01 08:42:32.065+00	\N	f	f	\N	f	f
7	0.3.0-reopen	1	1	PASS	[{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"alpha\\"", "observed": "\\"alpha beta\\"", "duration_ms": 0}, {"name": "result_contains #2", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"beta\\"", "observed": "\\"alpha beta\\"", "duration_ms": 0}]	\N	\N	f	2027-01-01 08:42:32.366+00	\N	f	f	\N	f	f
8	0.3.0-redact	1	1	PASS	[{"name": "[redacted]", "type": "result_contains", "status": "pass", "critical": false, "expected": "[redacted]", "observed": "[redacted]", "duration_ms": 0}, {"name": "[redacted]", "type": "result_contains", "status": "pass", "critical": false, "expected": "[redacted]", "observed": "[redacted]", "duration_ms": 0}]	\N	\N	f	2027-01-01 08:42:32.824+00	\N	f	f	\N	f	f
9	sweep-90e4e860-1af7.fail	1	1	FAIL	[{"name": "result_contains #1", "type": "result_contains", "status": "fail", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "no match in \\"Error: all done\\"", "duration_ms": 111}, {"name": "no_error #2", "type": "no_error", "status": "fail", "critical": false, "expected": "a result without an error line or stack trace", "observed": "\\"Error: all done\\"", "duration_ms": 110}, {"name": "sql_count #3", "type": "sql_count", "status": "fail", "critical": false, "expected": "exactly 3", "observed": "2", "duration_ms": 21}]	\N	\N	f	2027-01-01 08:42:34.47+00	\N	f	f	\N	f	f
10	sweep-90e4e860-1af7.pass	1	1	PASS	[{"name": "result_contains #1", "type": "result_contains", "status": "pass", "critical": false, "expected": "a result with \\"the canary sings\\"", "observed": "\\"The canary sings.\\"", "duration_ms": 161}, {"name": "no_error #2", "type": "no_error", "status": "pass", "critical": false, "expected": "a result without an error line or stack trace", "observed": "none", "duration_ms": 161}, {"name": "sql_count #3", "type": "sql_count", "status": "pass", "critical": false, "expected": "exactly 2", "observed": "2", "duration_ms": 21}]	\N	\N	f	2027-01-01 08:42:34.654+00	\N	f	f	\N	f	f
11	sweep-90e4e860-1af7	1	1	PASS	[{"name": "its report is stored", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 1", "observed": "1", "duration_ms": 53}, {"name": "both canaries got their verdicts", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 2", "observed": "2", "duration_ms": 60}, {"name": "no idle task is left unescalated", "type": "sql_count", "status": "pass", "critical": true, "expected": "exactly 0", "observed": "0", "duration_ms": 62}]	\N	\N	f	2027-01-01 08:42:35.332+00	\N	f	f	\N	f	f
\.


--
-- Data for Name: workers; Type: TABLE DATA; Schema: countersign; Owner: -
--

COPY countersign.workers (id, seen_at, host, clock_ahead_ms, criterion_types) FROM stdin;
c8cc410c-bc3e-4b45-8db4-77af90c65e0c	2027-01-01 08:42:33.470668+00	vm	0	{command,file_exists,files_changed,files_unchanged,http,human_review,json_schema,junit,llm_eval,no_error,result_contains,sql_changes,sql_count,sql_unchanged}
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

SELECT pg_catalog.setval('countersign.alerts_id_seq', 8, true);


--
-- Name: audits_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.audits_id_seq', 1, true);


--
-- Name: embedding_models_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.embedding_models_id_seq', 2, true);


--
-- Name: escalations_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.escalations_id_seq', 4, true);


--
-- Name: events_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.events_id_seq', 80, true);


--
-- Name: history_deletions_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.history_deletions_id_seq', 1, true);


--
-- Name: inbox_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.inbox_id_seq', 20, true);


--
-- Name: migrations_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.migrations_id_seq', 29, true);


--
-- Name: sql_requests_position_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.sql_requests_position_seq', 1, false);


--
-- Name: stale_rows_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.stale_rows_id_seq', 1, false);


--
-- Name: tasks_position_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.tasks_position_seq', 20, true);


--
-- Name: tokens_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.tokens_id_seq', 2, true);


--
-- Name: verifications_id_seq; Type: SEQUENCE SET; Schema: countersign; Owner: -
--

SELECT pg_catalog.setval('countersign.verifications_id_seq', 11, true);


--
-- Name: alert_channels alert_channels_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.alert_channels
    ADD CONSTRAINT alert_channels_pkey PRIMARY KEY (name);


--
-- Name: alert_subscriptions alert_subscriptions_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.alert_subscriptions
    ADD CONSTRAINT alert_subscriptions_pkey PRIMARY KEY (channel, type);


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
-- Name: awaited_runs awaited_runs_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.awaited_runs
    ADD CONSTRAINT awaited_runs_pkey PRIMARY KEY (workflow_id);


--
-- Name: delegations delegations_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.delegations
    ADD CONSTRAINT delegations_pkey PRIMARY KEY (workflow_id, signal);


--
-- Name: dry_runs dry_runs_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.dry_runs
    ADD CONSTRAINT dry_runs_pkey PRIMARY KEY (terms_id);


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
-- Name: history_deletions history_deletions_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.history_deletions
    ADD CONSTRAINT history_deletions_pkey PRIMARY KEY (id);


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
-- Name: rechecks rechecks_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.rechecks
    ADD CONSTRAINT rechecks_pkey PRIMARY KEY (task_id);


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
-- Name: sign_in_codes sign_in_codes_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.sign_in_codes
    ADD CONSTRAINT sign_in_codes_pkey PRIMARY KEY (sha256);


--
-- Name: snapshots snapshots_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.snapshots
    ADD CONSTRAINT snapshots_pkey PRIMARY KEY (digest);


--
-- Name: sql_requests sql_requests_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.sql_requests
    ADD CONSTRAINT sql_requests_pkey PRIMARY KEY (id);


--
-- Name: stale_rows stale_rows_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.stale_rows
    ADD CONSTRAINT stale_rows_pkey PRIMARY KEY (id);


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
-- Name: task_labels task_labels_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.task_labels
    ADD CONSTRAINT task_labels_pkey PRIMARY KEY (label, "position");


--
-- Name: task_table task_table_pkey; Type: CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.task_table
    ADD CONSTRAINT task_table_pkey PRIMARY KEY (only_row);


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
-- Name: alerts_by_task; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX alerts_by_task ON countersign.alerts USING btree (task_id) WHERE (task_id IS NOT NULL);


--
-- Name: alerts_in_order; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX alerts_in_order ON countersign.alerts USING btree (channel, ((event_id IS NOT NULL)), due_at, id) WHERE (delivered_at IS NULL);


--
-- Name: claims_by_agent; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX claims_by_agent ON countersign.events USING btree (actor, id) WHERE (type = 'claimed'::text);


--
-- Name: delegations_by_task; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX delegations_by_task ON countersign.delegations USING btree (root_id);


--
-- Name: due_alerts; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX due_alerts ON countersign.alerts USING btree (channel, type, due_at) WHERE (delivered_at IS NULL);


--
-- Name: due_delegations; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX due_delegations ON countersign.delegations USING btree (due_at) WHERE (event_id IS NOT NULL);


--
-- Name: due_embeddings; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX due_embeddings ON countersign.embedding_queue USING btree (due_at);


--
-- Name: due_history_deletions; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX due_history_deletions ON countersign.history_deletions USING btree (due_at);


--
-- Name: embeddings_by_task; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX embeddings_by_task ON countersign.embeddings USING btree (task_id);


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
-- Name: finished_by_time; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX finished_by_time ON countersign.tasks USING btree (updated_at) WHERE (state = ANY (ARRAY['verified'::text, 'rejected'::text, 'failed'::text, 'cancelled'::text]));


--
-- Name: finished_sweeps; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX finished_sweeps ON countersign.sweeps USING btree (finished_at) WHERE (finished_at IS NOT NULL);


--
-- Name: fleeting_requests; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX fleeting_requests ON countersign.requests USING btree (at) WHERE fleeting;


--
-- Name: handed_over_tasks; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX handed_over_tasks ON countersign.tasks USING gin (contributors) WHERE (contributors <> ARRAY[agent]);


--
-- Name: inbox_by_task; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX inbox_by_task ON countersign.inbox USING btree (task_id);


--
-- Name: label_queues; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX label_queues ON countersign.task_labels USING btree (label, queue, priority DESC, "position") WHERE (queue IS NOT NULL);


--
-- Name: labels_by_state; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX labels_by_state ON countersign.task_labels USING btree (label, state, "position");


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
-- Name: open_runs; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX open_runs ON countersign.tasks USING btree (routine_id) WHERE ((routine_id IS NOT NULL) AND (state = ANY (ARRAY['pending'::text, 'correcting'::text, 'in_progress'::text, 'pending_review'::text])));


--
-- Name: open_sql_requests; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX open_sql_requests ON countersign.sql_requests USING btree (task_id, "position") WHERE (outcome IS NULL);


--
-- Name: rechecks_by_end; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX rechecks_by_end ON countersign.rechecks USING btree (holds_until);


--
-- Name: redacted_submissions; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX redacted_submissions ON countersign.submissions USING btree (task_id) WHERE redacted;


--
-- Name: requests_awaiting_verdict; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX requests_awaiting_verdict ON countersign.requests USING btree (awaits_verdict_of) WHERE (awaits_verdict_of IS NOT NULL);


--
-- Name: requests_by_task; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX requests_by_task ON countersign.requests USING gin (countersign.tasks_named_in(outcome));


--
-- Name: resting_imports; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX resting_imports ON countersign.tasks USING btree (import_id) WHERE (state = 'done'::text);


--
-- Name: stale_rows_by_row; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX stale_rows_by_row ON countersign.stale_rows USING btree (row_id);


--
-- Name: submissions_by_agent; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX submissions_by_agent ON countersign.submissions USING btree (agent);


--
-- Name: task_queues; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX task_queues ON countersign.tasks USING btree (COALESCE(assignee, ''::text), priority DESC, "position") WHERE ((state = ANY (ARRAY['pending'::text, 'correcting'::text, 'in_progress'::text])) AND (NOT hidden) AND (stop_reason IS NULL) AND (redo_cause IS NULL) AND (attempts < max_attempts));


--
-- Name: tasks_by_agent; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX tasks_by_agent ON countersign.tasks USING btree (agent, "position");


--
-- Name: tasks_by_agent_and_state; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX tasks_by_agent_and_state ON countersign.tasks USING btree (agent, state, "position");


--
-- Name: tasks_by_agent_and_verdict; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX tasks_by_agent_and_verdict ON countersign.tasks USING btree (agent, ((verification ->> 'verdict'::text)), "position") WHERE ((verification ->> 'verdict'::text) IS NOT NULL);


--
-- Name: tasks_by_dependency; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX tasks_by_dependency ON countersign.tasks USING gin (depends_on) WHERE (depends_on <> '{}'::text[]);


--
-- Name: tasks_by_routine; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX tasks_by_routine ON countersign.tasks USING btree (routine_id, occurrence, fix_number) WHERE (routine_id IS NOT NULL);


--
-- Name: tasks_by_snapshot; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX tasks_by_snapshot ON countersign.tasks USING gin (((baseline -> 'snapshots'::text))) WHERE (baseline IS NOT NULL);


--
-- Name: tasks_by_state; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX tasks_by_state ON countersign.tasks USING btree (state, "position");


--
-- Name: tasks_by_text; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX tasks_by_text ON countersign.tasks USING gin (countersign.trigrams(countersign.search_text(id, title)) COLLATE "C") WITH (gin_pending_list_limit='256');


--
-- Name: tasks_by_verdict; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX tasks_by_verdict ON countersign.tasks USING btree (((verification ->> 'verdict'::text)), "position");


--
-- Name: turn_backs_by_time; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX turn_backs_by_time ON countersign.events USING btree (at) WHERE (type = 'turned_back'::text);


--
-- Name: unfinished_tasks; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX unfinished_tasks ON countersign.tasks USING btree ("position") WHERE (state = ANY (ARRAY['pending'::text, 'correcting'::text, 'in_progress'::text, 'pending_review'::text]));


--
-- Name: unredacted_work; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX unredacted_work ON countersign.tasks USING btree (updated_at) WHERE ((state = ANY (ARRAY['verified'::text, 'rejected'::text, 'failed'::text, 'cancelled'::text])) AND (correction_task_id IS NULL) AND (redacted_at IS NULL) AND (NOT hidden));


--
-- Name: verdicts_by_time; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX verdicts_by_time ON countersign.verifications USING btree (at) WHERE (verdict IS NOT NULL);


--
-- Name: verifications_by_task; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX verifications_by_task ON countersign.verifications USING btree (task_id, attempt);


--
-- Name: verified_by_commit; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX verified_by_commit ON countersign.tasks USING btree ((((verification -> 'git'::text) ->> 'head'::text))) WHERE (commit AND (state = 'verified'::text));


--
-- Name: verified_by_tree; Type: INDEX; Schema: countersign; Owner: -
--

CREATE INDEX verified_by_tree ON countersign.tasks USING btree ((((verification -> 'git'::text) ->> 'tree'::text))) WHERE (commit AND (state = 'verified'::text));


--
-- Name: escalations alert; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER alert AFTER INSERT ON countersign.escalations FOR EACH ROW EXECUTE FUNCTION countersign.queue_alerts('escalation.opened');


--
-- Name: events alert; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER alert AFTER INSERT ON countersign.events FOR EACH ROW WHEN (((new.from_state <> new.to_state) AND ((new.type = 'verdict'::text) OR (new.to_state = ANY (ARRAY['verified'::text, 'rejected'::text, 'failed'::text, 'cancelled'::text]))))) EXECUTE FUNCTION countersign.queue_task_alerts();


--
-- Name: events append_only; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON countersign.events FOR EACH STATEMENT EXECUTE FUNCTION countersign.refuse_rewrite();


--
-- Name: snapshots append_only; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON countersign.snapshots FOR EACH STATEMENT EXECUTE FUNCTION countersign.refuse_rewrite();


--
-- Name: submissions append_only; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON countersign.submissions FOR EACH STATEMENT EXECUTE FUNCTION countersign.refuse_rewrite();


--
-- Name: verifications append_only; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON countersign.verifications FOR EACH STATEMENT EXECUTE FUNCTION countersign.refuse_rewrite();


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
-- Name: events count_turn_back; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER count_turn_back AFTER INSERT ON countersign.events FOR EACH ROW WHEN ((new.type = 'turned_back'::text)) EXECUTE FUNCTION countersign.count_turn_back();


--
-- Name: verifications count_verdict; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER count_verdict AFTER INSERT ON countersign.verifications FOR EACH ROW WHEN ((new.verdict IS NOT NULL)) EXECUTE FUNCTION countersign.count_verdict();


--
-- Name: embeddings doubt; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER doubt AFTER DELETE OR TRUNCATE ON countersign.embeddings FOR EACH STATEMENT WHEN ((NOT countersign.is_redacting())) EXECUTE FUNCTION countersign.doubt_embeddings();


--
-- Name: submissions embed; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER embed AFTER INSERT ON countersign.submissions FOR EACH ROW EXECUTE FUNCTION countersign.queue_embedding();


--
-- Name: events end_delegations; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER end_delegations AFTER INSERT ON countersign.events FOR EACH ROW WHEN (((new.from_state <> new.to_state) AND (new.to_state = ANY (ARRAY['verified'::text, 'rejected'::text, 'failed'::text, 'cancelled'::text])))) EXECUTE FUNCTION countersign.end_delegations();


--
-- Name: tasks guard; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER guard BEFORE INSERT OR UPDATE ON countersign.tasks FOR EACH ROW WHEN ((new.redacted_at IS NULL)) EXECUTE FUNCTION countersign.guard_task();


--
-- Name: tasks guard_redacted; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER guard_redacted BEFORE INSERT OR UPDATE ON countersign.tasks FOR EACH ROW WHEN ((new.redacted_at IS NOT NULL)) EXECUTE FUNCTION countersign.guard_redacted_task();


--
-- Name: tasks index_changed_labels; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER index_changed_labels AFTER UPDATE ON countersign.tasks FOR EACH ROW WHEN (((new.labels <> old.labels) OR ((new.labels <> '{}'::text[]) AND (((new.state IS DISTINCT FROM old.state) OR (new.priority IS DISTINCT FROM old.priority)) OR (countersign.queue_of(new.*) IS DISTINCT FROM countersign.queue_of(old.*)))))) EXECUTE FUNCTION countersign.index_labels();


--
-- Name: tasks index_new_labels; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER index_new_labels AFTER INSERT ON countersign.tasks FOR EACH ROW WHEN ((new.labels <> '{}'::text[])) EXECUTE FUNCTION countersign.index_labels();


--
-- Name: tasks mark_row_stale; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER mark_row_stale AFTER INSERT OR UPDATE ON countersign.tasks FOR EACH ROW WHEN ((NOT new.hidden)) EXECUTE FUNCTION countersign.mark_row_stale();


--
-- Name: snapshots no_delete; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER no_delete BEFORE DELETE ON countersign.snapshots FOR EACH STATEMENT WHEN ((NOT countersign.is_redacting())) EXECUTE FUNCTION countersign.refuse_rewrite();


--
-- Name: events no_update; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER no_update BEFORE UPDATE ON countersign.events FOR EACH STATEMENT WHEN ((NOT countersign.is_redacting())) EXECUTE FUNCTION countersign.refuse_rewrite();


--
-- Name: submissions no_update; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER no_update BEFORE UPDATE ON countersign.submissions FOR EACH STATEMENT WHEN ((NOT countersign.is_redacting())) EXECUTE FUNCTION countersign.refuse_rewrite();


--
-- Name: verifications no_update; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER no_update BEFORE UPDATE ON countersign.verifications FOR EACH STATEMENT WHEN ((NOT countersign.is_redacting())) EXECUTE FUNCTION countersign.refuse_rewrite();


--
-- Name: events only_redaction; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER only_redaction BEFORE UPDATE ON countersign.events FOR EACH ROW EXECUTE FUNCTION countersign.guard_redaction();


--
-- Name: submissions only_redaction; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER only_redaction BEFORE UPDATE ON countersign.submissions FOR EACH ROW EXECUTE FUNCTION countersign.guard_redaction();


--
-- Name: verifications only_redaction; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER only_redaction BEFORE UPDATE ON countersign.verifications FOR EACH ROW EXECUTE FUNCTION countersign.guard_redaction();


--
-- Name: inbox protect_queued_claim; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER protect_queued_claim BEFORE INSERT ON countersign.inbox FOR EACH ROW WHEN ((new.agent IS NOT NULL)) EXECUTE FUNCTION countersign.protect_queued_claim();


--
-- Name: escalations recovery; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER recovery AFTER UPDATE OF closed_at ON countersign.escalations FOR EACH ROW WHEN (((old.closed_at IS NULL) AND (new.closed_at IS NOT NULL) AND (new.closed_by IS NULL) AND (new.subject = 'surveillance'::text))) EXECUTE FUNCTION countersign.queue_alerts('escalation.recovered');


--
-- Name: inbox refuse_until_retry; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER refuse_until_retry BEFORE INSERT ON countersign.inbox FOR EACH ROW WHEN ((new.agent IS NOT NULL)) EXECUTE FUNCTION countersign.refuse_until_retry();


--
-- Name: inbox require_baseline; Type: TRIGGER; Schema: countersign; Owner: -
--

CREATE TRIGGER require_baseline BEFORE INSERT ON countersign.inbox FOR EACH ROW WHEN ((new.agent IS NOT NULL)) EXECUTE FUNCTION countersign.require_baseline();


--
-- Name: alert_subscriptions alert_subscriptions_channel_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.alert_subscriptions
    ADD CONSTRAINT alert_subscriptions_channel_fkey FOREIGN KEY (channel) REFERENCES countersign.alert_channels(name);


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
-- Name: alerts alerts_event_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.alerts
    ADD CONSTRAINT alerts_event_id_fkey FOREIGN KEY (event_id) REFERENCES countersign.events(id);


--
-- Name: delegations delegations_event_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.delegations
    ADD CONSTRAINT delegations_event_id_fkey FOREIGN KEY (event_id) REFERENCES countersign.events(id);


--
-- Name: delegations delegations_root_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.delegations
    ADD CONSTRAINT delegations_root_id_fkey FOREIGN KEY (root_id) REFERENCES countersign.tasks(id);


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
-- Name: history_deletions history_deletions_task_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.history_deletions
    ADD CONSTRAINT history_deletions_task_id_fkey FOREIGN KEY (task_id) REFERENCES countersign.tasks(id);


--
-- Name: inbox inbox_task_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.inbox
    ADD CONSTRAINT inbox_task_id_fkey FOREIGN KEY (task_id) REFERENCES countersign.tasks(id);


--
-- Name: rechecks rechecks_task_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.rechecks
    ADD CONSTRAINT rechecks_task_id_fkey FOREIGN KEY (task_id) REFERENCES countersign.tasks(id);


--
-- Name: sessions sessions_token_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.sessions
    ADD CONSTRAINT sessions_token_id_fkey FOREIGN KEY (token_id) REFERENCES countersign.tokens(id);


--
-- Name: sign_in_codes sign_in_codes_token_id_fkey; Type: FK CONSTRAINT; Schema: countersign; Owner: -
--

ALTER TABLE ONLY countersign.sign_in_codes
    ADD CONSTRAINT sign_in_codes_token_id_fkey FOREIGN KEY (token_id) REFERENCES countersign.tokens(id);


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

\unrestrict OSNrN9THzHOZrtls85QUvIXM3ybdBphtEvEe3BoXKyHnqxFcnF6fKOqQth4gcdo

