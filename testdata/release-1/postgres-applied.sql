--
-- PostgreSQL database dump
--

\restrict fFjGwAdRL3t6bV8EWeNk4r3ac1hzR6c0FPQqgzou6EwUXEgPItFUs9zFCDaIM0C

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: place; Type: TYPE; Schema: public; Owner: -
--

CREATE TYPE public.place AS (
	city text,
	lat double precision
);


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: events; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.events (
    delivery integer,
    event_id text,
    event_timestamp timestamp with time zone,
    state character varying(10),
    loaded_at timestamp with time zone,
    ratio double precision,
    price numeric(10,2),
    doc jsonb,
    written json,
    small real,
    flag boolean,
    on_date date,
    local_time timestamp without time zone,
    pause interval,
    raw bytea,
    uid uuid,
    tags text[],
    place public.place,
    page xml
);


--
-- Name: unreplay_log; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.unreplay_log (
    format_version integer,
    plan_id text,
    step integer,
    action text,
    done_at timestamp with time zone,
    actor text,
    table_name text,
    quarantine_schema text,
    quarantine_table text,
    rows_before bigint,
    rows_after bigint
);


--
-- Name: unreplay_q_d1fa0e0540a3; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.unreplay_q_d1fa0e0540a3 (
    delivery integer,
    event_id text,
    event_timestamp timestamp with time zone,
    state character varying(10),
    loaded_at timestamp with time zone,
    ratio double precision,
    price numeric(10,2),
    doc jsonb,
    written json,
    small real,
    flag boolean,
    on_date date,
    local_time timestamp without time zone,
    pause interval,
    raw bytea,
    uid uuid,
    tags text[],
    place public.place,
    page xml
);

ALTER TABLE ONLY public.unreplay_q_d1fa0e0540a3 REPLICA IDENTITY FULL;


--
-- Data for Name: events; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.events VALUES (9, 'e', '2026-09-08 23:00:00+00', 'new', '2026-09-08 23:01:00+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (11, NULL, '2026-09-09 08:00:00+00', 'new', '2026-09-09 08:01:00+00', 2, 1.00, '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (12, NULL, '2026-09-09 08:00:00+00', 'new', '2026-09-09 08:02:00+00', 2, 1.00, '{}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.events VALUES (1, 'a', '2026-09-07 10:00:00+00', 'new', '2026-09-07 10:01:00+00', 0.30000000000000004, 19.90, '{"a": "é", "b": [1, 2.50]}', '{"b": 1,  "a": 2}', 0.1, true, '2026-09-01', '2026-09-01 08:30:00.25', '1 mon 02:00:00', '\x00ff', '00000000-0000-4000-8000-000000000001', '{"x, y",NULL,""}', '(Zürich,47.37)', '<p>hi</p>');
INSERT INTO public.events VALUES (3, 'b', '2026-09-07 11:00:00+00', 'new', '2026-09-07 11:01:00+00', 1.5, 5.00, '{}', '{"b": 1,  "a": 2}', 0.1, true, '2026-09-01', '2026-09-01 08:30:00.25', '1 mon 02:00:00', '\x00ff', '00000000-0000-4000-8000-000000000001', '{"x, y",NULL,""}', '(Zürich,47.37)', '<p>hi</p>');
INSERT INTO public.events VALUES (4, 'c', '2026-09-08 10:00:00+00', 'old', '2026-09-08 10:01:00+00', -0.5, 7.25, 'null', '{"b": 1,  "a": 2}', 0.1, true, '2026-09-01', '2026-09-01 08:30:00.25', '1 mon 02:00:00', '\x00ff', '00000000-0000-4000-8000-000000000001', '{"x, y",NULL,""}', '(Zürich,47.37)', '<p>hi</p>');
INSERT INTO public.events VALUES (5, 'c', '2026-09-08 10:00:00+00', 'new', '2026-09-08 10:30:00+00', -0.5, 7.25, 'null', '{"b": 1,  "a": 2}', 0.1, true, '2026-09-01', '2026-09-01 08:30:00.25', '1 mon 02:00:00', '\x00ff', '00000000-0000-4000-8000-000000000001', '{"x, y",NULL,""}', '(Zürich,47.37)', '<p>hi</p>');
INSERT INTO public.events VALUES (6, 'd', '2026-09-08 12:00:00+00', 'new', '2026-09-08 12:01:00+00', 1e+300, 0.10, '[1, {"x": null}]', '{"b": 1,  "a": 2}', 0.1, true, '2026-09-01', '2026-09-01 08:30:00.25', '1 mon 02:00:00', '\x00ff', '00000000-0000-4000-8000-000000000001', '{"x, y",NULL,""}', '(Zürich,47.37)', '<p>hi</p>');


--
-- Data for Name: unreplay_log; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.unreplay_log VALUES (1, 'd1fa0e0540a3', 1, 'apply', '2026-12-25 17:15:40.091014+00', 'root@release', 'events', 'public', 'unreplay_q_d1fa0e0540a3', 12, 8);


--
-- Data for Name: unreplay_q_d1fa0e0540a3; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.unreplay_q_d1fa0e0540a3 VALUES (10, 'e', '2026-09-08 23:00:00+00', 'new', '2026-09-09 00:30:00+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.unreplay_q_d1fa0e0540a3 VALUES (2, 'a', '2026-09-07 10:00:00+00', 'new', '2026-09-08 09:00:00+00', 0.30000000000000004, 19.90, '{"a": "é", "b": [1, 2.50]}', '{"b": 1,  "a": 2}', 0.1, true, '2026-09-01', '2026-09-01 08:30:00.25', '1 mon 02:00:00', '\x00ff', '00000000-0000-4000-8000-000000000001', '{"x, y",NULL,""}', '(Zürich,47.37)', '<p>hi</p>');
INSERT INTO public.unreplay_q_d1fa0e0540a3 VALUES (7, 'd', '2026-09-08 12:00:00+00', 'new', '2026-09-08 12:05:00+00', 1e+300, 0.10, '[1, {"x": null}]', '{"b": 1,  "a": 2}', 0.1, true, '2026-09-01', '2026-09-01 08:30:00.25', '1 mon 02:00:00', '\x00ff', '00000000-0000-4000-8000-000000000001', '{"x, y",NULL,""}', '(Zürich,47.37)', '<p>hi</p>');
INSERT INTO public.unreplay_q_d1fa0e0540a3 VALUES (8, 'd', '2026-09-08 12:00:00+00', 'new', '2026-09-08 12:09:00+00', 1e+300, 0.10, '[1, {"x": null}]', '{"b": 1,  "a": 2}', 0.1, true, '2026-09-01', '2026-09-01 08:30:00.25', '1 mon 02:00:00', '\x00ff', '00000000-0000-4000-8000-000000000001', '{"x, y",NULL,""}', '(Zürich,47.37)', '<p>hi</p>');


--
-- PostgreSQL database dump complete
--

\unrestrict fFjGwAdRL3t6bV8EWeNk4r3ac1hzR6c0FPQqgzou6EwUXEgPItFUs9zFCDaIM0C

