/** The Chinese of the sentences that this folder makes. */
import { type WordsFrom, wordsByKey } from '../../texts/words.js';

export const PROFILE_TEXTS = {
  // The file as a whole
  '{0} is larger than {1} KiB': '{0} 超过 {1} KiB',
  '{0} is not in UTF-8. Save it again with that encoding': '{0} 不是 UTF-8 编码，请以 UTF-8 重新保存',
  '{0} cannot be used, and nothing has changed:': '{0} 无法使用，未作任何更改：',
  'profile {0} has been set since you looked': '在您查看之后，第 {0} 版站点配置已生效',
  'the text': '文本',
  'the file says nothing. To have no profile, write "tags: {}"': '文件没有内容。若不需要站点配置，请写“tags: {}”',
  'it has a control character. Save the file as UTF-8': '含有控制字符，请将文件保存为 UTF-8',
  'it is not valid YAML: {0}': '不是有效的 YAML：{0}',

  // Slips of the keyboard
  '{0}. {1}': '{0}。{1}',
  'The line has full-width punctuation or a special space: type it in English mode':
    '该行含有全角标点或特殊空格，请切换到英文输入',
  "A name that begins with @ needs quotes, as in '@NAME'": "以 @ 开头的名称需加引号，如 '@NAME'",
  'A dash needs a space after it': '短横线后面需要一个空格',
  'A colon needs a space after it': '冒号后面需要一个空格',

  // Keys and values
  '{0} is unknown. {1}': '无法识别 {0}。{1}',
  '"{0}" for {1}': '{1} 的值“{0}”',
  'Did you mean {0}?': '是否应为 {0}？',
  'It must be one of: {0}': '只能是以下之一：{0}',
  'Declare it too': '请一并声明',
  '{0} needs one value': '{0} 需要一个值',
  'lines such as "name: value" belong here': '此处应为“名称: 值”形式的行',
  'a name is missing': '缺少名称',
  '{0} comes twice': '{0} 出现了两次',
  '{0} is longer than {1} characters': '{0} 超过 {1} 个字符',
  '{0} must be a whole number from 1 to {1}': '{0} 必须是 1 到 {1} 的整数',

  // Declaring and ignoring
  'a profile can declare at most {0} tags and fields': '站点配置最多可声明 {0} 个标签和字段',
  '"{0}" is not a name: a letter, and then up to 63 letters, digits, _ and -':
    '“{0}”不是有效名称：须以字母开头，最多 64 个字母、数字、_ 或 -',
  '{0} is built in. To give it one more field, declare {0}/NAME': '{0} 是内置标签。如需增加字段，请声明 {0}/NAME',
  '{0} is built in, and cannot be declared again': '{0} 是内置标签，不能再次声明',
  'the name {0} is reserved': '{0} 是保留名称',
  '{0} is outside the flights, and can only be ignored': '{0} 不属于航班，只能忽略',
  '{0} is a single value, so what is inside it can only be ignored': '{0} 是单个值，其内部的内容只能忽略',
  '{0} lies too deep, and can only be ignored': '{0} 层级过深，只能忽略',
  '{0} is both declared and ignored': '{0} 既被声明又被忽略',
  '{0} does not apply to {1}': '{0} 不适用于 {1}',
  '{0} has a kind, so its own text takes the name {1}': '{0} 设有 kind，名称 {1} 已用于其自身的文本',
  '{0} needs a kind, or fields': '{0} 需要 kind 或 fields',
  '{0} is keyed, so it needs "by"': '{0} 是 keyed 列表，需要“by”',
  '{0} must be a single value, and an integer in a numbered list':
    '{0} 必须是单个值，在 numbered 列表中还必须是 integer',
  '"{0}" is not the name of a tag or of a type of message': '“{0}”不是标签或报文类型的名称',
  '{0} is a type of message that we read, and cannot be ignored': '{0} 是本系统要处理的报文类型，不能忽略',
  '{0} identifies a flight, an item or a message, and cannot be ignored': '{0} 用于标识航班、列表项或报文，不能忽略',
  '{0} is not built in. Did you mean {1}? If not, write FLOP/{0}':
    '{0} 不是内置标签。是否应为 {1}？若不是，请写 FLOP/{0}',

  // The commands, and Actions
  'Profile {0} holds from now on.': '站点配置第 {0} 版即刻生效。',
  'Profile {0} has this text already.': '站点配置第 {0} 版的内容与此相同。',
  'Each flight follows with its next message or snapshot.': '各航班将随其下一条报文或下一份快照更新。',
  'This site has no profile.': '本站点尚无站点配置。',
  'there is no profile {0}': '没有第 {0} 版站点配置',
  'profile {0}': '站点配置第 {0} 版',
  'declared: {0}': '新声明：{0}',
  'declared differently: {0}': '声明有变：{0}',
  'no longer declared: {0}': '不再声明：{0}',
  'built in, and now ignored: {0}': '现已忽略的内置标签：{0}',
  'not built in, and now ignored: {0}': '现已忽略的非内置名称：{0}',
  'no longer ignored: {0}': '不再忽略：{0}',
  'now public: {0}': '现已公开：{0}',
  'no longer public: {0}': '不再公开：{0}',
  'statuses mapped: {0}': '新映射的状态：{0}',
  'statuses no longer mapped: {0}': '不再映射的状态：{0}',
  'delayed from {0} minutes': '晚 {0} 分钟起算延误',
};

export const words: WordsFrom<typeof PROFILE_TEXTS> = wordsByKey;
