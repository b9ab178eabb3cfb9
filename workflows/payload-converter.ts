import { defaultPayloadConverter, type Payload, type PayloadConverter } from '@temporalio/common';

/**
 * The default converter throws on an unreadable payload (broken JSON, another SDK's protobuf) before any handler runs,
 * which blocks the workflow. This converter passes `undefined` instead, so the handler can record a refusal.
 */
export const payloadConverter: PayloadConverter = {
  toPayload: (value) => defaultPayloadConverter.toPayload(value),
  fromPayload<Value>(payload: Payload): Value {
    try {
      return defaultPayloadConverter.fromPayload(payload);
    } catch {
      return undefined as Value;
    }
  },
};
