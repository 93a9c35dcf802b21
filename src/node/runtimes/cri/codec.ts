import { codecOf } from "../../../wire/protobuf/tables.ts";
import { enums, messages } from "./generated/api.ts";

export const { encode, decode } = codecOf(messages, enums);
