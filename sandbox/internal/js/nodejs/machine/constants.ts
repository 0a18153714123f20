// The module `constants`, which has those of several others in one.
import { constants as crypto } from "../crypto/constants";
import { constants as files } from "./fs";
import { exported as os } from "./os";

export const exported = { ...os.constants.signals, ...os.constants.errno, ...files, ...crypto };
