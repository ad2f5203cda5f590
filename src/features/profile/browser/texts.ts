/** The Chinese of the Unmapped page. */
export const PROFILE_PAGE_TEXTS = {
  Unmapped: '未映射字段',
  'Tags and types of message that the AODB sent and we do not know, and values that we could not read.':
    'AODB 发来但本系统不认识的标签和报文类型，以及无法识别的值。',
  "The lines for the profile are a guess from the last message. Check them with the AODB's supplier.":
    '建议的配置行只是根据最近一条报文推测的，请与 AODB 供应商核对。',
  'Everything that the AODB sent had its place.': 'AODB 发来的内容均已识别。',
  Path: '路径',
  Sample: '示例',
  'Lines for the profile': '建议的配置行',
  "The site's profile": '站点配置',
  'This site has no profile.': '本站点尚无站点配置。',
  'Profile {0}, set at {1}': '第 {0} 版，设置于 {1}',
  'An admin changes it here, or with the command:': '管理员可在此修改，也可使用命令：',
  'Change the profile': '修改站点配置',
  'Add the lines under its own "tags" or "ignore"': '请把配置行加到“tags”或“ignore”之下',
  'Set the profile': '保存并生效',
  'Profile {0} holds from now on.': '第 {0} 版站点配置即刻生效。',
};

declare module '../../console/browser/language.js' {
  interface PageTexts extends Readonly<typeof PROFILE_PAGE_TEXTS> {}
}
