/** The page on which people change their own password and second factor. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type Answer, call, type Query, useApi } from '../../console/browser/api.js';
import { ActionForm, Field } from '../../console/browser/forms.js';
import { t } from '../../console/browser/language.js';
import { Loaded } from '../../console/browser/parts.js';
import type { ownAccountSchema } from '../routes/session.js';
import { newSecret } from '../rules/second-factor.js';
import { EnrolmentFields, enrolmentOf } from './second-factor.js';

type Account = Answer<typeof ownAccountSchema>;

/** Someone who only finds the desk unattended must not be able to take the account. */
function ProofFields({ hasSecondFactor }: Account): VNode {
  return (
    <>
      <Field label="Present password" name="password" type="password" autocomplete="current-password" required />
      {hasSecondFactor && <Field label="Present code" name="code" type="text" autocomplete="one-time-code" required />}
    </>
  );
}

async function changePassword({ password, code, newPassword, again }: Query, form: HTMLFormElement): Promise<string> {
  if (newPassword !== again) throw new Error(t('the two new passwords differ'));

  await call('/account', { password, code, newPassword }, 'PUT');
  form.reset();
  return t('Your password is changed, and your other sessions have ended.');
}

function SecondFactor({ account, onDone }: { account: Account; onDone: () => void }): VNode {
  const [secret, setSecret] = useState<string>();

  if (!secret) {
    return (
      <p class="bar">
        {t(account.hasSecondFactor ? 'You sign in with a code from your app.' : 'You have none.')}
        <button type="button" onClick={() => setSecret(newSecret())}>
          {t(account.hasSecondFactor ? 'Move it to another phone' : 'Enrol one')}
        </button>
      </p>
    );
  }

  const enrol = async (values: Query): Promise<string> => {
    const { password, code } = values;

    await call('/account', { password, code, newSecondFactor: enrolmentOf(secret, values) }, 'PUT');
    setSecret(undefined);
    return t('The second factor is enrolled, and your other sessions have ended.');
  };

  return (
    <ActionForm submit="Enrol" send={enrol} onDone={onDone} needs="viewer">
      <EnrolmentFields name={account.name} secret={secret} />
      <ProofFields {...account} />
    </ActionForm>
  );
}

export function OwnAccount(): VNode {
  const loading = useApi<Account>('/account', 5000);

  const content = (account: Account): VNode => (
    <div class="pair">
      <section class="stacked">
        <h2>{t('Password')}</h2>
        <ActionForm submit="Change the password" send={changePassword} needs="viewer">
          <ProofFields {...account} />
          <Field
            label="New password, of 12 characters or more"
            name="newPassword"
            type="password"
            autocomplete="new-password"
            required
          />
          <Field label="New password again" name="again" type="password" autocomplete="new-password" required />
        </ActionForm>
      </section>
      <section class="stacked">
        <h2>{t('Second factor')}</h2>
        <SecondFactor account={account} onDone={loading.reload} />
      </section>
    </div>
  );

  return (
    <>
      <h1>{t('Your account')}</h1>
      <Loaded from={loading}>{content}</Loaded>
    </>
  );
}
