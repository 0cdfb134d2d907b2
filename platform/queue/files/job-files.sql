CREATE FUNCTION describe_file(f job_files) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object(
    'name', f.name, 'fileName', f.file_name, 'contentType', f.content_type, 'size', f.size, 'isGiven', f.is_given,
    'createdAt', storejobs.epoch_ms(f.created_at), 'content', f.content
  )
$$;

CREATE FUNCTION files_of(p_tenant int, p_id bigint) RETURNS SETOF json LANGUAGE sql STABLE AS $$
  SELECT storejobs.describe_file(f) FROM storejobs.job_files f WHERE tenant = p_tenant AND job = p_id
  ORDER BY NOT is_given, name COLLATE "C"
$$;

CREATE FUNCTION list_files(p_tenant int, p_id bigint) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(ARRAY(SELECT * FROM files_of(p_tenant, p_id)));
END $$;

-- Keeps a whole content from being deleted until the transaction ends. False if it is gone, or not whole.
CREATE FUNCTION hold_content(p_tenant int, p_content uuid, p_size bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM file_contents
  WHERE tenant = p_tenant AND id = p_content AND size = p_size AND chunks IS NOT NULL FOR KEY SHARE;
  RETURN FOUND;
END $$;

-- Draws the id of a new job, and gives that job its files. The caller stores the job in the same transaction.
-- If one of the contents is gone, it gives that file's name instead.
CREATE FUNCTION give_files(p_tenant int, p_files json) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_id bigint := nextval('job_ids');
  f record;
BEGIN
  FOR f IN
    SELECT * FROM json_to_recordset(p_files) AS f(name text, "fileName" text, "contentType" text, size bigint, content uuid)
  LOOP
    IF NOT hold_content(p_tenant, f.content, f.size) THEN
      RETURN json_build_object('gone', f.name);
    END IF;
    INSERT INTO job_files (tenant, job, name, is_given, file_name, content_type, size, content)
    VALUES (p_tenant, v_id, f.name, true, f."fileName", f."contentType", f.size, f.content);
  END LOOP;
  RETURN json_build_object('id', v_id);
END $$;

-- What a job needs to know before it writes a file: how many it has, and which of them has this name.
CREATE FUNCTION file_place(p_tenant int, p_id bigint, p_name text) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN json_build_object(
    'count', (SELECT count(*) FROM job_files WHERE tenant = p_tenant AND job = p_id),
    'existing', (SELECT describe_file(f) FROM job_files f WHERE tenant = p_tenant AND job = p_id AND name = p_name)
  );
END $$;

-- Makes a whole content a job's file, if the attempt is the current one. Null if the content is gone. The file that it
-- replaces counts against the store's limit no longer, but stays for as long as a reader has leased it.
CREATE FUNCTION save_file(
  p_tenant int, p_id bigint, p_node int, p_claim bigint,
  p_name text, p_file_name text, p_content_type text, p_size bigint, p_content uuid
) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_replaced uuid;
  f job_files;
BEGIN
  PERFORM hold_attempt(p_tenant, p_id, p_node, p_claim);
  IF NOT hold_content(p_tenant, p_content, p_size) THEN
    RETURN NULL;
  END IF;
  -- It goes round again if another write of the job has taken the name meanwhile.
  WHILE f.name IS NULL LOOP
    DELETE FROM job_files WHERE tenant = p_tenant AND job = p_id AND name = p_name RETURNING content INTO v_replaced;
    INSERT INTO job_files (tenant, job, name, is_given, file_name, content_type, size, content)
    VALUES (p_tenant, p_id, p_name, false, p_file_name, p_content_type, p_size, p_content)
    ON CONFLICT DO NOTHING
    RETURNING * INTO f;
  END LOOP;
  UPDATE file_contents SET kept_until = NULL WHERE tenant = p_tenant AND id = p_content;

  UPDATE file_contents SET size = 0, kept_until = coalesce(kept_until, '-infinity')
  WHERE tenant = p_tenant AND id = v_replaced;
  IF FOUND THEN
    PERFORM drop_content(p_tenant, v_replaced, chunks_per_drop());
  END IF;
  RETURN describe_file(f);
END $$;

-- A job's file with its first chunk, or null. If there are more chunks and the job could replace the file, its content
-- is leased, so that the reader gets all of this version.
CREATE FUNCTION open_file(p_tenant int, p_id bigint, p_name text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  v_tried uuid;
  r record;
BEGIN
  -- Retention removes a job some time before its files.
  IF NOT job_exists(p_tenant, p_id) THEN
    RETURN NULL;
  END IF;
  LOOP
    SELECT describe_file(f) AS file, f.content, f.size, f.is_given,
           (SELECT data FROM file_chunks WHERE tenant = p_tenant AND content = f.content AND no = 0) AS first
    INTO r FROM job_files f WHERE tenant = p_tenant AND job = p_id AND name = p_name;
    IF NOT FOUND OR r.content = v_tried THEN
      RETURN NULL;
    END IF;
    EXIT WHEN r.is_given OR octet_length(r.first) = r.size;
    UPDATE file_contents SET kept_until = content_lease() WHERE tenant = p_tenant AND id = r.content AND chunks IS NOT NULL;
    EXIT WHEN FOUND;
    v_tried := r.content;
  END LOOP;
  RETURN json_build_object('tenant', p_tenant, 'file', r.file, 'first', encode(r.first, 'hex'));
END $$;

-- Takes these jobs' files away. The chunks that are too many for one statement are left to sweep_contents.
CREATE FUNCTION forget_files(p_tenant int, p_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  v_id bigint;
  v_content uuid;
  v_left int := chunks_per_drop();
BEGIN
  FOREACH v_id IN ARRAY p_ids LOOP
    FOR v_content IN DELETE FROM job_files WHERE tenant = p_tenant AND job = v_id RETURNING content LOOP
      PERFORM release_content(p_tenant, v_content);
      v_left := v_left - drop_content(p_tenant, v_content, v_left);
    END LOOP;
  END LOOP;
END $$;

-- Undoes give_files for a call that its key has made a duplicate. The contents are still their writer's.
CREATE FUNCTION take_files_back(p_tenant int, p_id bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM job_files WHERE tenant = p_tenant AND job = p_id;
END $$;

-- Gives a job the files of the call that replaces its data, in place of all that it had.
CREATE FUNCTION replace_files(p_tenant int, p_id bigint, p_from bigint) RETURNS void LANGUAGE plpgsql /* inner */ AS $$
BEGIN
  PERFORM forget_files(p_tenant, ARRAY[p_id]);
  UPDATE job_files SET job = p_id WHERE tenant = p_tenant AND job = p_from;
END $$;
