/** The Chinese of the sentences that this folder makes. */
import { type WordsFrom, wordsByKey } from '../../texts/words.js';

export const SCREEN_TEXTS = {
  // Joins and units
  'screen {0}': '屏幕 {0}',

  // What is wrong with a server
  'sending to screens fails': '发往屏幕失败',
  'listening to screens fails': '接收屏幕消息失败',
  'the connection is lost': '连接已断开',
  'the connection was closed': '连接已关闭',
  'these flights may not be the latest': '这些航班数据可能不是最新的',

  // Who did what
  'all screens': '全部屏幕',
  'to {0}: "{1}"': '发往 {0}：“{1}”',

  // Why a call is refused
  'registered screen': '已注册的屏幕',
  'such notice on any screen: it has ended, or was replaced': '屏幕在显示这条通知：它已结束，或已被替换',
  'screen {0} has been assigned anew since you looked': '屏幕 {0} 在此期间已被重新分配',
  'screen in the group {0}': '分组 {0} 中的屏幕',

  // What is wrong with an input
  'give either a group, or all: true': '须填写 group，或设 all 为 true，二者只选其一',
  'is in the past': '不能是过去的时间',
  'must be up to 64 letters, digits, dots, colons, dashes or underscores':
    '只能由字母、数字、点、冒号、短横线或下划线组成，最多 64 个字符',

  // What is wrong with a code
  'the reference data has no "{0}"': '参考数据中没有“{0}”',
  'there is no {0}, but there is {1}': '没有 {0}，但有 {1}',
  '{0} has the letter O. With a zero, there is {1}': '{0} 中是字母 O，应为数字 0，即 {1}',
  'there is no {0}, but there is {1}. Leading zeros count, and a spreadsheet drops them unless the column is text':
    '没有 {0}，但有 {1}。开头的零不能省略；如使用电子表格，请将该列设为文本格式',
  '"{0}" is not a code. Put commas between several codes': '“{0}”不是代码。多个代码请用逗号分隔',
  '"{0}" is not a code: a spreadsheet has made a date or a number of it. Make the column text':
    '“{0}”不是代码：电子表格已将其转为日期或数字。请将该列设为文本格式后重新输入',
  '"{0}" is the error of a formula. Mend that cell': '“{0}”是公式的错误值。请更正该单元格',

  // What is wrong with a spreadsheet
  'the file is a workbook. Save it as CSV UTF-8, and send that': '该文件是 Excel 工作簿。请另存为 CSV UTF-8 后再上传',
  'the file is not text in {0}. A Chinese Excel saves CSV as gbk, and Unicode text as utf-16. Name the charset, or save it as CSV UTF-8':
    '文件不是 {0} 编码的文本。中文版 Excel 将 CSV 存为 GBK，将 Unicode 文本存为 UTF-16。请选择正确的格式，或另存为 CSV UTF-8',
  'there must be headings above the screens, deviceNo among them': '找不到表头。各屏幕上方须有一行表头，且包含“设备号”',
  'the headings lack deviceNo': '表头中缺少“设备号”',
  'a screen stands above the headings': '这块屏幕排在了表头上方',
  'a quotation mark is not closed': '引号未闭合',
  'the heading "{0}" is not one of {1}': '表头“{0}”不在以下范围内：{1}',
  'it has headings, and no screens': '只有表头，没有屏幕',
  'it has more than {0} rows': '超过 {0} 行',
  '{0} is there twice': '{0} 出现了两次',
  'a value stands under no heading': '有一个值没有对应的表头',
  'it has no filter; for every flight, set current to true': '没有筛选条件；如需显示全部航班，请在“仅当前”列填“是”',

  // Doctor
  "Give our user the rights that deploy/mosquitto/acl lists, on every screen's topics.":
    '按 deploy/mosquitto/acl 为本系统的用户授予所有屏幕主题的权限。',
  'MQTT_URL with its password, the MQTT_TLS settings, and that the broker speaks MQTT 5':
    'MQTT_URL 及其密码、MQTT_TLS 相关设置，以及代理是否支持 MQTT 5',
  'mqtt commands': 'MQTT 指令',
  'may be sent': '可以发送',

  // The values of a view that are words
  departure: '出港',
  arrival: '进港',
  domestic: '国内',
  international: '国际',
  mixed: '混合',
  true: '是',
  false: '否',

  // The names of fields
  deviceNo: '设备号',
  group: '分组',
  view: '显示范围',
  until: '截止时间',
};

export const words: WordsFrom<typeof SCREEN_TEXTS> = wordsByKey;
