/** The pieces that views share. Preact puts every string in as text, and nothing here takes HTML. */
import type { ComponentChildren, VNode } from 'preact';
import { type Loading } from './api.js';

interface WithChildren {
  children: ComponentChildren;
}

export function Empty({ children }: WithChildren): VNode {
  return <p class="empty">{children}</p>;
}

interface LoadedProps<Data> {
  from: Loading<Data>;
  children: (data: Data) => ComponentChildren;
}

export function Loaded<Data>({ from, children }: LoadedProps<Data>): VNode {
  const { data, problem, reload } = from;

  return (
    <>
      {problem && (
        <p class="problem" role="alert">
          {data ? 'This is out of date' : 'This cannot be shown'}: {problem}.{' '}
          <button type="button" onClick={reload}>
            Try again
          </button>
        </p>
      )}
      {data !== undefined
        ? children(data)
        : !problem && (
            <p class="empty" aria-busy="true">
              Loading…
            </p>
          )}
    </>
  );
}

interface TableProps<Row> {
  rows: readonly Row[];
  columns: Record<string, (row: Row) => ComponentChildren>;
  keyOf?: (row: Row) => string | number;
  empty: string;
}

export function Table<Row>({ rows, columns, keyOf, empty }: TableProps<Row>): VNode {
  if (rows.length === 0) return <Empty>{empty}</Empty>;
  const cells = Object.values(columns);

  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {Object.keys(columns).map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, at) => (
            <tr key={keyOf?.(row) ?? at}>
              {cells.map((cell, column) => (
                <td key={column}>{cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function LoadedTable<Row>({ from, ...table }: Omit<TableProps<Row>, 'rows'> & { from: Loading<Row[]> }): VNode {
  return <Loaded from={from}>{(rows) => <Table rows={rows} {...table} />}</Loaded>;
}

const TONES: Readonly<Record<string, string>> = {
  good: 'applied answered published up current acked',
  bad: 'dead failed timed_out cancelled down stale offline',
  warn: 'updating skipped pending queued sent provisional removed unknown without master',
};

export function Badge({ children: word }: { children: string }): VNode {
  const tone = Object.keys(TONES).find((name) => ` ${TONES[name]} `.includes(` ${word} `));

  return <span class={`badge ${tone ?? ''}`}>{word.replace('_', ' ')}</span>;
}

export function FlightLink({ flid, children }: { flid: string } & Partial<WithChildren>): VNode {
  return <a href={`/admin/flights/${encodeURIComponent(flid)}`}>{children ?? flid}</a>;
}

export function ScreenLink({ deviceNo }: { deviceNo: string }): VNode {
  return <a href={`/admin/screens/${encodeURIComponent(deviceNo)}`}>{deviceNo}</a>;
}

type MessageLinkProps = { id: number; seq: number; flid?: string } & Partial<WithChildren>;

/** With a flight, a large message opens at that flight's record. */
export function MessageLink({ id, seq, flid, children }: MessageLinkProps): VNode {
  const query = new URLSearchParams({ seq: String(seq), ...(flid && { flid }) });

  return <a href={`/admin/messages/${id}?${query.toString()}`}>{children ?? id}</a>;
}

interface FieldProps {
  label: string;
  name: string;
  type?: 'search' | 'text' | 'number' | 'date' | 'datetime-local' | 'file';
  given?: string;
  required?: true;
  choices?: readonly string[];
}

/** A field of a form. Unless it is given a value, it is filled from the page's address. */
export function Field({ label, name, type = 'search', choices, required, ...props }: FieldProps): VNode {
  const given = props.given ?? new URLSearchParams(location.search).get(name) ?? '';

  return (
    <label>
      {label}
      {choices ? (
        <select name={name}>
          {[...(required ? [] : ['']), ...choices].map((choice) => (
            <option key={choice} value={choice} {...{ defaultSelected: choice === given }}>
              {choice || 'any'}
            </option>
          ))}
        </select>
      ) : (
        <input name={name} type={type as 'date'} defaultValue={given} required={required} />
      )}
    </label>
  );
}

export function Search({ children }: WithChildren): VNode {
  return (
    <form class="bar">
      {children}
      <button type="submit" class="main">
        Search
      </button>
    </form>
  );
}
