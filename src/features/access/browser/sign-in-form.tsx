/** The form of the sign-in page, and of the dialog that opens when a session ends. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { call, type Query, Refused } from '../../console/browser/api.js';
import { ActionForm, Field } from '../../console/browser/forms.js';
import { t } from '../../console/browser/language.js';
import { newSecret } from '../rules/second-factor.js';
import { EnrolmentFields, enrolmentOf } from './second-factor.js';

export function SignInForm({ name = '', onSignedIn }: { name?: string; onSignedIn: () => void }): VNode {
  const [enrolment, setEnrolment] = useState<{ name: string; secret: string }>();

  const signIn = async (values: Query): Promise<string> => {
    const { name = '', password, code } = values;
    const newSecondFactor = enrolment?.name === name ? enrolmentOf(enrolment.secret, values) : undefined;

    try {
      await call('/session', { name, password, code, newSecondFactor });
    } catch (error) {
      // A lost answer is only a failure here, since it is always safe to sign in again.
      if (!(error instanceof Refused && error.code === 'SECOND_FACTOR_MISSING'))
        throw new Error((error as Error).message);

      setEnrolment({ name, secret: newSecret() });
      return t('This site demands a second factor. Enrol one to go on.');
    }
    onSignedIn();
    return '';
  };

  return (
    <div class="stacked">
      <ActionForm submit="Sign in" send={signIn} needs="nothing">
        <Field label="Account name" name="name" type="text" autocomplete="username" given={name} required isMain />
        <Field label="Password" name="password" type="password" autocomplete="current-password" required />
        {enrolment ? (
          <EnrolmentFields {...enrolment} />
        ) : (
          <Field label="Code, if you have a second factor" name="code" type="text" autocomplete="one-time-code" />
        )}
      </ActionForm>
    </div>
  );
}
