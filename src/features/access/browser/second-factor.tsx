/** Enrolling a second factor. The secret is made in the browser, and is stored only once a code has proved it. */
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { encode } from 'uqr';
import type { Query } from '../../console/browser/api.js';
import { Field } from '../../console/browser/forms.js';
import { t } from '../../console/browser/language.js';
import { enrolmentUri } from '../rules/second-factor.js';

function QrCode({ text }: { text: string }): VNode {
  const { size, data } = useMemo(() => encode(text, { border: 4 }), [text]);
  const squares = data.flatMap((row, y) => row.flatMap((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : [])));

  return (
    <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label={t('QR code')}>
      <path d={squares.join('')} />
    </svg>
  );
}

export function EnrolmentFields({ name, secret }: { name: string; secret: string }): VNode {
  return (
    <>
      <p>{t('Scan this with an authenticator app, or type the key into it. Then enter the code that it shows.')}</p>
      <QrCode text={enrolmentUri(name, secret)} />
      <code class="secret">{secret.replace(/.{4}(?!$)/g, '$& ')}</code>
      <a href={enrolmentUri(name, secret)}>{t('Open it in an app on this device')}</a>
      <Field label="Code from the new app" name="newCode" type="text" autocomplete="one-time-code" required />
    </>
  );
}

export const enrolmentOf = (secret: string, { newCode }: Query): object => ({ secret, code: newCode });
