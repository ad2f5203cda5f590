/** The console's page of what we have no place for, and of the profile that can give it one. */
import type { VNode } from 'preact';
import { type Answer, pageQuery, queryText, useApi } from '../../console/browser/api.js';
import { t } from '../../console/browser/language.js';
import type { Pages } from '../../console/browser/pages.js';
import { Empty, Loaded, MessageLink, Time, timeText } from '../../console/browser/parts.js';
import { Listing } from '../../console/browser/table.js';
import type { profileSchema, unmappedSchema } from '../routes.js';
import { PROFILE_PAGE_TEXTS } from './texts.js';

function ProfileText({ profile }: { profile: Answer<typeof profileSchema> }): VNode {
  if (!profile) return <Empty text="This site has no profile." />;

  return (
    <>
      <p>{t('Profile {0}, set at {1}', profile.number, timeText(profile.setAt))}</p>
      <pre>{profile.text}</pre>
    </>
  );
}

function Unmapped(): VNode {
  return (
    <>
      <h1>{t('Unmapped')}</h1>
      <p>
        {t('Tags and types of message that the AODB sent and we do not know, and values that we could not read.')}{' '}
        {t("The lines for the profile are a guess from the last message. Check them with the AODB's supplier.")}
      </p>
      <Listing
        from={useApi<Answer<typeof unmappedSchema>>(`/unmapped${queryText(pageQuery())}`, 5000)}
        keyOf={({ path }) => path}
        empty="Everything that the AODB sent had its place."
        columns={{
          Path: ({ path }) => <code>{path}</code>,
          Times: ({ count }) => count,
          Sample: ({ sample }) => sample,
          'Lines for the profile': ({ lines }) => lines && <pre>{lines}</pre>,
          'Last seen': ({ lastSeenAt }) => <Time at={lastSeenAt} />,
          Message: ({ mailboxId, lastSeq }) => mailboxId && <MessageLink id={mailboxId} seq={lastSeq} />,
        }}
      />

      <h2>{t("The site's profile")}</h2>
      <Loaded from={useApi<Answer<typeof profileSchema>>('/profile', 5000)}>
        {(profile) => <ProfileText profile={profile} />}
      </Loaded>
      <p>
        {t('To change it, save it as a file, add the lines under its own "tags" or "ignore", and run:')}{' '}
        <code>msgexchange profile set FILE</code>
      </p>
    </>
  );
}

export const PROFILE_PAGES: Pages = {
  unmapped: { label: 'Unmapped', texts: PROFILE_PAGE_TEXTS, place: 80, view: () => <Unmapped /> },
};
