import { expect, test } from 'vitest';
import { transformed } from './transformations.ts';

test.each([
  ['LOWERCASE', 'AbC\xc4', 'abc\xc4'],
  ['URL_DECODE', '%2Fa%20b%c3%a5%252e', '/a b\xc3\xa5%2e'],
  ['URL_DECODE_UNI', '%uFF21%u0141%41', 'AAA'],
  ['JS_DECODE', String.raw`\uFF1C\u0173\x63\162\n\'`, "<scr\n'"],
  ['CSS_DECODE', String.raw`ja\vascript\3a \00003c`, 'javascript:<'],
  ['ESCAPE_SEQ_DECODE', String.raw`\a\t\\\?\x41\q\xZZ`, '\x07\t\\?A\\q\\xZZ'],
  ['HTML_ENTITY_DECODE', '&LT;&#x73;&#99;&nbsp;&lpar;&nope;&amp;lt;', '<sc\xa0(&nope;&lt;'],
  ['COMPRESS_WHITE_SPACE', 'a\t\n \xa0b\vc', 'a b c'],
  ['CMD_LINE', 'C^a"T  /etc/pass\\wd;,LS (x)', 'cat/etc/passwd ls(x)'],
  ['BASE64_DECODE', 'YWRtaW4=', 'admin'],
  ['BASE64_DECODE_EXT', 'YW.Rt aW4=', 'admin'],
  ['HEX_DECODE', '41ff', 'A\xff'],
  ['SQL_HEX_DECODE', 'id=0x414243 0xZ', 'id=ABC 0xZ'],
  ['MD5', 'abc', Buffer.from('900150983cd24fb0d6963f7d28e17f72', 'hex').toString('latin1')],
  ['NORMALIZE_PATH', '/a//b/./c/../d/', '/a/b/d/'],
  ['NORMALIZE_PATH', '../../a/b/../c', '../../a/c'],
  ['NORMALIZE_PATH_WIN', '\\a\\..\\b', '/b'],
  ['REMOVE_NULLS', 'a\0b', 'ab'],
  ['REPLACE_NULLS', 'a\0\0b', 'a  b'],
  ['REPLACE_COMMENTS', 'a/*x*//**/b*/c/*open', 'a  b*/c '],
  ['UTF8_TO_UNICODE', 'plain', 'plain'],
  ['COMBINE_DUPLICATE_QUERY_ARGS_BY_COMMA', 'a=1&b=2&a=3', 'a=1,3&b=2'],
])('%s turns %j into %j', (type, input, output) => {
  expect(transformed(input, type)).toBe(output);
});

test.each([
  ['URL_DECODE', 'a+b', ['a b', 'a+b']],
  ['NORMALIZE_PATH', '/../a', ['/../a', '/a']],
  ['HTML_ENTITY_DECODE', '&#60a', ['&#60a', '<a']],
  ['BASE64_DECODE', 'not base64!', undefined],
  ['HEX_DECODE', 'abc', undefined],
  ['CSS_DECODE', '\\ff1c', undefined],
  ['UTF8_TO_UNICODE', '\xc3\xa5', undefined],
  ['TRIM', ' a', undefined],
  ['A_NEWER_ONE', 'a', undefined],
])('%s of %j is undefined, and may be %j', (type, input, readings) => {
  expect(transformed(input, type)).toEqual({ why: expect.stringContaining('AWS does not define'), readings });
});

test('readings that a later step makes equal are in doubt no more', () => {
  expect(['NORMALIZE_PATH', 'NORMALIZE_PATH'].reduce(transformed, '/a/b/../c')).toBe('/a/c');
  expect(['CMD_LINE', 'COMPRESS_WHITE_SPACE'].reduce(transformed, 'a\tb')).toBe('a b');
});
