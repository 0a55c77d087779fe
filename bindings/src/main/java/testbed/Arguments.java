package testbed;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import site.ycsb.DB;

/** The part of YCSB's command line that the test-bed's own programs take. */
final class Arguments {
  private static final String USAGE = "the arguments are -db CLASS [-P file]... [-p key=value]... [-s] [-load|-t]";

  private Arguments() {}

  static Properties properties(List<String> words) throws IOException {
    Properties properties = new Properties();
    Properties overrides = new Properties();
    if (words.contains("-load")) {
      overrides.setProperty("dotransactions", "false");
    }
    List<String> arguments = new ArrayList<>(words);
    arguments.removeAll(List.of("-s", "-load", "-t"));
    for (int i = 0; i + 1 < arguments.size(); i += 2) {
      String option = arguments.get(i);
      String value = arguments.get(i + 1);
      if (option.equals("-P")) {
        try (InputStream file = new FileInputStream(value)) {
          properties.load(file);
        }
      } else if (option.equals("-p") && value.contains("=")) {
        String[] pair = value.split("=", 2);
        overrides.setProperty(pair[0], pair[1]);
      } else if (option.equals("-db")) {
        overrides.setProperty("db", value);
      } else {
        throw new IllegalArgumentException(USAGE);
      }
    }
    properties.putAll(overrides);
    if (arguments.size() % 2 != 0 || !properties.containsKey("db")) {
      throw new IllegalArgumentException(USAGE);
    }
    return properties;
  }

  /** Not yet initialised. */
  static DB binding(Properties properties) throws ReflectiveOperationException {
    DB db = Class.forName(properties.getProperty("db")).asSubclass(DB.class).getConstructor().newInstance();
    db.setProperties(properties);
    return db;
  }
}
