-- A content is the bytes of a file. It is written a chunk at a time, each in a statement of its own, and belongs to no
-- job until it is whole. While it is written or read it is leased, by kept_until.

CREATE FUNCTION content_lease() RETURNS timestamptz LANGUAGE sql AS $$
  SELECT clock_timestamp() + interval '10 minutes'
$$;

-- Adds the next chunk. False if the content has expired or lacks the chunk before, and null for an unknown store.
CREATE FUNCTION write_chunk(p_tenant_id text, p_content uuid, p_no int, p_data bytea)
RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no_or_null(p_tenant_id);
BEGIN
  IF v_tenant IS NULL THEN
    RETURN NULL;
  END IF;
  IF p_no = 0 THEN
    INSERT INTO file_contents (tenant, id, chunks, size, kept_until)
    VALUES (v_tenant, p_content, 1, octet_length(p_data), content_lease());
  ELSE
    UPDATE file_contents SET chunks = chunks + 1, size = size + octet_length(p_data)
    WHERE tenant = v_tenant AND id = p_content AND chunks = p_no;
  END IF;
  IF NOT FOUND THEN
    RETURN 'false';
  END IF;
  INSERT INTO file_chunks (tenant, content, no, data) VALUES (v_tenant, p_content, p_no, p_data);
  RETURN 'true';
END $$;

-- Null if the chunk has been deleted.
CREATE FUNCTION read_chunk(p_tenant int, p_content uuid, p_no int) RETURNS bytea LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT data FROM file_chunks WHERE tenant = p_tenant AND content = p_content AND no = p_no);
END $$;

CREATE FUNCTION renew_content(p_tenant_id text, p_content uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no(p_tenant_id);
BEGIN
  UPDATE file_contents SET kept_until = content_lease()
  WHERE ctid = (
    SELECT ctid FROM file_contents WHERE tenant = v_tenant AND id = p_content AND chunks IS NOT NULL
    FOR NO KEY UPDATE SKIP LOCKED
  );
END $$;

-- How many bytes of files a store has, whole or not. Null for an unknown store.
CREATE FUNCTION count_file_bytes(p_tenant_id text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  v_tenant int := tenant_no_or_null(p_tenant_id);
BEGIN
  RETURN (SELECT to_json(coalesce(sum(size), 0)) FROM file_contents WHERE tenant = v_tenant HAVING v_tenant IS NOT NULL);
END $$;

-- Ends a content's lease, so that it is deleted unless a job has it.
CREATE FUNCTION release_content(p_tenant int, p_content uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE file_contents SET kept_until = '-infinity' WHERE tenant = p_tenant AND id = p_content;
END $$;

-- Deletes up to p_limit chunks of a content whose lease has ended and that no job has, and returns how many. From the
-- first call on it counts against no limit. Whoever gives a content to a job locks its row first.
CREATE FUNCTION drop_content(p_tenant int, p_content uuid, p_limit int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  v_count int;
BEGIN
  PERFORM FROM file_contents
  WHERE tenant = p_tenant AND id = p_content AND (kept_until <= clock_timestamp()) IS TRUE FOR UPDATE SKIP LOCKED;
  IF NOT FOUND THEN
    RETURN 0;
  END IF;
  IF EXISTS (SELECT FROM job_files WHERE tenant = p_tenant AND content = p_content) THEN
    UPDATE file_contents SET kept_until = NULL WHERE tenant = p_tenant AND id = p_content;
    RETURN 0;
  END IF;

  DELETE FROM file_chunks
  WHERE ctid = ANY (ARRAY(SELECT ctid FROM file_chunks WHERE tenant = p_tenant AND content = p_content LIMIT p_limit));
  GET DIAGNOSTICS v_count = ROW_COUNT;
  IF v_count < p_limit THEN
    DELETE FROM file_contents WHERE tenant = p_tenant AND id = p_content;
  ELSE
    UPDATE file_contents SET chunks = NULL, size = 0 WHERE tenant = p_tenant AND id = p_content;
  END IF;
  RETURN v_count;
END $$;

-- How many chunks one statement deletes.
CREATE FUNCTION chunks_per_drop() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT 128
$$;

-- For the writer of a content, when it has finished or failed. Says whether chunks may be left to delete.
CREATE FUNCTION discard_content(p_tenant_id text, p_content uuid) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tenant int := tenant_no_or_null(p_tenant_id);
BEGIN
  PERFORM release_content(v_tenant, p_content);
  RETURN to_json(drop_content(v_tenant, p_content, chunks_per_drop()) = chunks_per_drop());
END $$;

-- Deletes some chunks of the contents whose leases have ended, and says whether more may be left.
CREATE FUNCTION sweep_contents() RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  c record;
  v_left int := chunks_per_drop();
BEGIN
  FOR c IN
    SELECT tenant, id FROM file_contents WHERE kept_until <= now()
    ORDER BY kept_until LIMIT chunks_per_drop() FOR UPDATE SKIP LOCKED
  LOOP
    v_left := v_left - greatest(drop_content(c.tenant, c.id, v_left), 1);
    EXIT WHEN v_left = 0;
  END LOOP;
  RETURN to_json(v_left = 0);
END $$;
