package testbed;

import java.util.Properties;
import site.ycsb.WorkloadException;
import site.ycsb.generator.NumberGenerator;
import site.ycsb.workloads.CoreWorkload;

/** CoreWorkload, with the source of each of its random choices named in one place. */
public class ChoosingWorkload extends CoreWorkload {
  Seed seed;

  @Override
  public void init(Properties properties) throws WorkloadException {
    super.init(forYcsb(properties));
    seed = new Seed(properties);
    Popularity popularity = new Popularity(properties);
    if (popularity.isNeeded()) {
      keychooser = new Drawn(popularity.keys(keychooser, () -> transactioninsertkeysequence.lastValue()));
    }
    Runnable eachOperation = () -> {};
    if (properties.containsKey("hotsetperiod")) {
      MovingHotSet hotSet = new MovingHotSet(Long.parseLong(properties.getProperty("hotsetperiod")));
      keychooser = hotSet.moving(keychooser, popularity.first, popularity.count);
      eachOperation = hotSet::countOperation;
    }
    operationchooser = new Mix(properties, eachOperation);
    fieldlengthgenerator = Lengths.ofFields(properties, fieldlengthgenerator);
    scanlength = Lengths.ofScans(properties, scanlength);
    if (seed.isSet) {
      fieldchooser = Drawn.uniformly(0, fieldcount - 1);
    }
    if (seed.isSet && !properties.getProperty(FIELD_LENGTH_DISTRIBUTION_PROPERTY, "constant").equals("constant")) {
      keysequence = seeding(keysequence);
    }
  }

  /** Runs in each of YCSB's threads before its first request. */
  @Override
  public Object initThread(Properties properties, int thread, int threads) {
    seed.forThread(thread);
    return null;
  }

  /** Less the distributions that YCSB would refuse, or take long to set up in vain. */
  private static Properties forYcsb(Properties given) {
    Properties properties = (Properties) given.clone();
    properties.replace(FIELD_LENGTH_DISTRIBUTION_PROPERTY, "pareto", "uniform");
    properties.replace(SCAN_LENGTH_DISTRIBUTION_PROPERTY, "pareto", "uniform");
    if (new Popularity(given).isNeeded()) {
      properties.replace(REQUEST_DISTRIBUTION_PROPERTY, "latest", "uniform");
    }
    return properties;
  }

  private NumberGenerator seeding(NumberGenerator loaded) {
    return new Drawn(() -> {
      long number = loaded.nextValue().longValue();
      seed.forLoadedRecord(number);
      return number;
    });
  }
}
