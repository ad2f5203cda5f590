/** A password or a token that was just made. It leaves the page when the session ends, since the desk may be shared. */
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';

let session = new AbortController();

export function hideSecrets(): void {
  session.abort();
  session = new AbortController();
}

function Secret({ text, ended }: { text: string | null; ended: AbortSignal }): VNode {
  const [isHidden, setIsHidden] = useState(ended.aborted);

  useEffect(() => ended.addEventListener('abort', () => setIsHidden(true)), [ended]);
  return <code class="secret">{isHidden || ended.aborted ? '••••' : text}</code>;
}

export const shownOnce = (sentence: string, secret: string | null): VNode => (
  <>
    {sentence} <Secret text={secret} ended={session.signal} />
  </>
);
