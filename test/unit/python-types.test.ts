import { expect, test } from 'vitest';
import { pythonTypes } from '../../scripts/python-types.ts';

test("the Python client's types are those of the API. To write them: npm test -- python-types --update", () =>
  expect(pythonTypes()).toMatchFileSnapshot('../../client/python/countersign/_types.py'));
