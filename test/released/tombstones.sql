-- As release 0.1.0 wrote them for flights.ts. FLOPs had given flight 1 a CTOT, and flight 3 an ESTT.
insert into flight_tombstone (flid, version, operating_day, fingerprint, seq, removed_reason) values
  ('1', 3, '2020-01-14', 'kR6Si31MhTwYzHMO6cF-hv', 3, NULL),
  ('2', 2, '2020-01-14', 'RP07-4hJvMb-vcO0cGVdM7', 1, NULL),
  ('3', 3, '2020-01-14', 'p0EmSGnPPga4laF1qWbz8D', 2, NULL),
  ('4', 2, '2020-01-14', 'zC0TqrUrkuKs6TNCP4YG17', 1, NULL),
  ('5', 2, '2020-01-14', 'rzHDLe5yPaem4d5aqLTtBP', 1, NULL),
  ('6', 2, '2060-03-01', '0Pxx6tEj167hmMdpCHGkoH', 4, 'FDEL');
