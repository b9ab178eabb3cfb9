/**
 * Puts pgvector's schema, such as Supabase's "extensions", on the search path until the transaction ends. Its type,
 * operators and operator class are then found whatever the role's own path is, and a pooler's next client is not affected.
 */
export const FIND_PGVECTOR = `
  select set_config('search_path', concat_ws(', ', nullif(current_setting('search_path'), ''), extnamespace::regnamespace), true)
  from pg_extension where extname = 'vector'`;
