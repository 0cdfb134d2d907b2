// The services of the host in the manual's samples. Those that a sample declares itself are not here.
import 'storejobs';

declare module 'storejobs' {
  interface HostServices {
    warehouse: {
      reserve(orderId: string, key: string): Promise<{ id: string }>;
      release(id: string): Promise<void>;
    };
    payments: {
      charge(orderId: string, key: string): Promise<{ id: string }>;
      refund(id: string, key: string): Promise<void>;
    };
    pageCache: { trim(): void };
  }
}
