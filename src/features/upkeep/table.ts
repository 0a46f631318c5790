import { doctor } from './doctor/doctor.js';
import { service } from './service/service.js';

export const upkeepOperations = { doctor, service };
